"""A collection of graphs as one CSR matrix."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from gad_bench.core.samples import Samples, gather_ranges, offsets_of


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Graphs(Samples):
    """Simple undirected graphs of at least one node. Graph i owns nodes offsets[i] to offsets[i + 1] - 1."""

    kind: ClassVar[str] = "graphs"
    offsets: np.ndarray
    indptr: np.ndarray
    indices: np.ndarray
    """With `indptr`, each node's neighbours. An edge is listed from both of its ends."""
    node_labels: np.ndarray | None = None
    """One int64 per node. Only equality matters, and a value means the same in every file."""
    node_attributes: np.ndarray | None = None
    """Float32, nodes x attributes."""
    attribute_names: np.ndarray | None = None
    node_ids: np.ndarray | None = None
    """One string per node, where the user's file names them."""
    label_values: np.ndarray | None = None
    label_names: np.ndarray | None = None
    """The text of each of `label_values`, for showing a label that is no plain number."""
    one_hot_width: int | None = None
    """How many columns of a feature matrix the labels were read from."""
    padded_size: int | None = None
    """The size that a published protocol pads this dataset's graphs to."""

    @classmethod
    def from_edges(cls, sizes: np.ndarray, sources: np.ndarray, targets: np.ndarray, **fields: Any) -> Self:
        """Build from each graph's node count, and edges between nodes numbered from 0 across all graphs.

        Direction is dropped, repeated edges count once, and self-loops are removed.
        """
        offsets = offsets_of(sizes)
        shape = (int(offsets[-1]),) * 2
        directed = sparse.csr_matrix((sources != targets, (sources, targets)), shape=shape)
        adjacency = directed + directed.T  # Boolean addition, which also drops the loops' False entries
        adjacency.sort_indices()
        fields.setdefault("ids", np.arange(len(sizes)).astype(f"U{len(str(len(sizes)))}"))
        return cls(offsets=offsets, indptr=adjacency.indptr, indices=adjacency.indices, **fields)

    @classmethod
    def concatenate(cls, first: Self, second: Self) -> Self:
        """Both collections as one. A per-node field is kept where both have it."""

        def joined(name: str) -> np.ndarray | None:
            parts = getattr(first, name), getattr(second, name)
            return None if any(part is None for part in parts) else np.concatenate(parts)

        per_node: dict[str, Any] = {name: joined(name) for name in _PER_NODE}
        return replace(
            first,
            ids=np.concatenate([first.ids, second.ids]),
            offsets=np.concatenate([first.offsets, second.offsets[1:] + first.n_nodes]),
            indptr=np.concatenate([first.indptr, second.indptr[1:] + len(first.indices)]),
            indices=np.concatenate([first.indices, second.indices + first.n_nodes]),
            **per_node,
        )

    @property
    def n_nodes(self) -> int:
        return int(self.offsets[-1])

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.diff(self.indptr)

    @property
    def edge_counts(self) -> np.ndarray:
        return np.diff(self.indptr[self.offsets]) // 2

    @cached_property
    def graph_of_node(self) -> np.ndarray:
        return np.repeat(np.arange(len(self)), self.sizes)

    @property
    def labels_or_degrees(self) -> np.ndarray:
        """The discrete node value that kernels start from."""
        return self.degrees.astype(np.int64) if self.node_labels is None else self.node_labels

    def adjacency(self, dtype: type = np.float32) -> sparse.csr_array:
        ones: np.ndarray = np.ones(len(self.indices), dtype)
        return sparse.csr_array((ones, self.indices, self.indptr), shape=(self.n_nodes, self.n_nodes))

    def take(self, indices: np.ndarray) -> Self:
        nodes, offsets = gather_ranges(self.offsets, indices)
        entries, entry_offsets = gather_ranges(self.indptr[self.offsets], indices)
        shifts = (offsets[:-1] - self.offsets[:-1][indices]).astype(self.indices.dtype)
        per_node = {name: value[nodes] for name in _PER_NODE if (value := getattr(self, name)) is not None}
        return replace(
            self,
            ids=self.ids[indices],
            offsets=offsets,
            indptr=offsets_of(self.degrees[nodes]).astype(self.indptr.dtype),
            indices=self.indices[entries] + np.repeat(shifts, np.diff(entry_offsets)),
            **per_node,
        )

    def chunks(self, max_nodes: int) -> Iterator[Self]:
        """Consecutive parts of about `max_nodes` nodes, to bound memory. A graph is never cut."""
        if self.n_nodes <= max_nodes:
            yield self
            return
        cuts = np.flatnonzero(np.diff(self.offsets[:-1] // max_nodes)) + 1
        for indices in np.split(np.arange(len(self)), cuts):
            yield self.take(indices)

    def statistics(self) -> dict[str, float]:
        return {"mean_nodes": float(self.sizes.mean()), "mean_edges": float(self.edge_counts.mean())}


_PER_NODE = ("node_labels", "node_attributes", "node_ids")
