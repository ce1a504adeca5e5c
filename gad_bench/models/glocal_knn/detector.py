"""The distance to the nearest training graph under min-max similarity of Weisfeiler-Lehman counts."""

from typing import Self

import numpy as np
from scipy import sparse

from gad_bench.core.colours import colour_rounds, count_colours, scramble
from gad_bench.core.detector import Detector
from gad_bench.core.errors import require_count
from gad_bench.core.graphs import Graphs
from gad_bench.core.samples import offsets_of


class GlocalKNN(Detector):
    def __init__(self, rounds: int = 2, references: int = 4096, seed: int = 0) -> None:
        self.rounds, self.references, self.seed = rounds, references, seed

    def check_settings(self) -> None:
        require_count(rounds=self.rounds, references=self.references)

    def fit(self, samples: Graphs) -> Self:
        chosen = np.random.default_rng(self.seed).permutation(len(samples))[: self.references]
        graphs = samples.take(np.sort(chosen))
        items, offsets = self._items(graphs)
        self.items_, columns = np.unique(items, return_inverse=True)
        self.holders_ = sparse.csr_array((np.ones(len(items), np.float32), columns, offsets)).T.tocsr()
        self.sizes_ = np.diff(offsets)
        self.colours_, self.colour_counts_ = np.unique(self._colours(graphs), return_counts=True)
        return self

    def decision_function(self, samples: Graphs) -> np.ndarray:
        scores = []
        for graphs in samples.chunks(10_000):
            items, offsets = self._items(graphs)
            columns = np.searchsorted(self.items_, items).clip(max=len(self.items_) - 1)
            known = (self.items_[columns] == items).astype(np.float32)
            own = sparse.csr_array((known, columns, offsets), shape=(len(graphs), len(self.items_)))
            own.eliminate_zeros()
            shared = (own @ self.holders_).toarray()
            union = (self.rounds + 1) * graphs.sizes[:, None] + self.sizes_ - shared
            scores.append(1 - (shared / union).max(axis=1))
        return np.concatenate(scores)

    def part_scores(self, samples: Graphs) -> np.ndarray:
        colours = self._colours(samples)
        rows = np.searchsorted(self.colours_, colours).clip(max=len(self.colours_) - 1)
        return (1 / (1 + self.colour_counts_[rows] * (self.colours_[rows] == colours))).mean(axis=0)

    def _colours(self, graphs: Graphs) -> np.ndarray:
        return np.stack(list(colour_rounds(graphs, graphs.labels_or_degrees, self.rounds)))

    def _items(self, graphs: Graphs) -> tuple[np.ndarray, np.ndarray]:
        counts, colours = count_colours(graphs, self._colours(graphs))
        repeats = counts.data.astype(np.int64)
        starts = offsets_of(repeats)
        occurrence = np.arange(starts[-1]) - np.repeat(starts[:-1], repeats)
        return np.repeat(colours[counts.indices], repeats) + scramble(occurrence), starts[counts.indptr]
