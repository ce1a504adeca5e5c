"""Weisfeiler-Lehman colours as 64-bit hashes.

A colour depends on the node's surroundings alone, so colours compare across graphs, files and processes
with no vocabulary. Among a million distinct colours, the chance that any two collide is about 3e-8.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse

from gad_bench.core.graphs import Graphs


def scramble(values: np.ndarray, salt: int = 0) -> np.ndarray:
    """Spread integers over all 64 bits, one to one, with SplitMix64's finaliser."""
    codes = values.astype(np.uint64)
    codes += np.uint64((2 * salt + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        codes ^= codes >> np.uint64(shift)
        codes *= np.uint64(factor)
    codes ^= codes >> np.uint64(31)
    return codes


def hash_rows(rows: np.ndarray) -> np.ndarray:
    """One code per row of a numeric matrix: equal rows get equal codes."""
    if rows.dtype.kind == "f":
        rows = (rows.astype(np.float64) + 0.0).view(np.int64)  # adding zero turns -0.0 into 0.0
    codes = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        codes = scramble(codes + column.astype(np.uint64))
    return codes


def colour_rounds(graphs: Graphs, start: np.ndarray, rounds: int) -> Iterator[np.ndarray]:
    """Each node's colour after 0, 1, ..., `rounds` rounds of refinement from the integers `start`."""
    adjacency = graphs.adjacency(np.uint64)
    colours = scramble(start)
    yield colours
    for _ in range(rounds):
        # The wrapping sum of random codes stands for the multiset of the neighbours' colours.
        colours = scramble(scramble(colours, salt=1) + adjacency @ colours)
        yield colours


def count_colours(graphs: Graphs, rounds: Iterable[np.ndarray]) -> tuple[sparse.csr_array, np.ndarray]:
    """How often each graph has each colour, over all rounds, and the sorted colours that the columns are."""
    by_node = np.stack(list(rounds), axis=1)  # nodes x rounds, so that each graph's entries are together
    colours, columns = np.unique(by_node.ravel(), return_inverse=True)
    counts = sparse.csr_array(
        (np.ones(len(columns)), columns, graphs.offsets * by_node.shape[1]), shape=(len(graphs), len(colours))
    )
    counts.sum_duplicates()
    return counts, colours
