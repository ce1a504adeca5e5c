"""A graph as its cosine-normalised kernel similarities to training graphs."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Self

import numpy as np

from gad_bench.core.colours import count_colours
from gad_bench.core.detector import Method
from gad_bench.core.graphs import Graphs

# A colour that more than this share of the landmarks has is cheaper in a dense product.
_DENSE_SHARE = 0.04
_BLOCK = 512


def choose_landmarks(graphs: Graphs, limit: int, seed: int) -> Graphs:
    """All training graphs, or a seeded sample of `limit` of them."""
    if len(graphs) <= limit:
        return graphs
    return graphs.take(np.sort(np.random.default_rng(seed).choice(len(graphs), limit, replace=False)))


class ColourKernel(Method):
    """A kernel that is the dot product of colour counts, so that no pair of graphs is ever visited."""

    landmarks: int
    seed: int

    @abstractmethod
    def colours(self, graphs: Graphs) -> Iterable[np.ndarray]:
        """One 64-bit code per node for each round. Rounds share no codes."""

    def fit(self, graphs: Graphs) -> Self:
        landmarks = choose_landmarks(graphs, self.landmarks, self.seed)
        counts, self.colours_ = count_colours(landmarks, self.colours(landmarks))
        self.norms_ = np.sqrt(counts.power(2).sum(axis=1))
        self.counts_ = counts.T.tocsr()  # colours x landmarks
        return self

    def transform(self, graphs: Graphs) -> np.ndarray:
        counts, colours = count_colours(graphs, self.colours(graphs))
        norms = np.sqrt(counts.power(2).sum(axis=1))  # unseen colours count here, and nowhere else
        rows = np.searchsorted(self.colours_, colours).clip(max=len(self.colours_) - 1)
        known = self.colours_[rows] == colours
        is_common = np.diff(self.counts_.indptr)[rows] > _DENSE_SHARE * len(self.norms_)
        common, rare = np.flatnonzero(known & is_common), np.flatnonzero(known & ~is_common)
        own_common, their_common = counts[:, common], self.counts_[rows[common]].toarray()
        own_rare, their_rare = counts[:, rare], self.counts_[rows[rare]]
        similarities = np.empty((len(graphs), len(self.norms_)), np.float32)
        for start in range(0, len(graphs), _BLOCK):
            block = slice(start, start + _BLOCK)
            # Whole numbers in float64 add exactly, so a row does not depend on the rest of its block.
            products = own_common[block].toarray() @ their_common
            products += (own_rare[block] @ their_rare).toarray()
            products /= self.norms_
            np.divide(products, norms[block, None], out=similarities[block])
        return similarities
