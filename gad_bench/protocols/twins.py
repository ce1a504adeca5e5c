"""Graphs that the Weisfeiler-Lehman test cannot tell apart, which a method can score from memory."""

from collections import deque

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gad_bench.core.colours import colour_rounds, scramble
from gad_bench.core.graphs import Graphs

ROUNDS = 10  # more tell no further graphs apart on the datasets that were tried


def twin_classes(graphs: Graphs) -> np.ndarray:
    """A number per graph, equal for twins. Edges and node labels count, and node attributes do not."""
    start = graphs.labels_or_degrees
    codes = np.add.reduceat(scramble(scramble(start) + graphs.degrees.astype(np.uint64)), graphs.offsets[:-1])
    # Labels and degrees alone set most graphs apart, and only the rest need their edges read.
    _, classes, counts = np.unique(codes, return_inverse=True, return_counts=True)
    alike = np.flatnonzero(counts[classes] > 1)
    if len(alike):
        rest = graphs.take(alike)
        (colours,) = deque(colour_rounds(rest, rest.labels_or_degrees, ROUNDS), maxlen=1)
        codes[alike] = np.add.reduceat(colours, rest.offsets[:-1])
    return np.unique(codes, return_inverse=True)[1]


def merged_groups(twins: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """The finest groups that split neither twins nor a dataset's own groups."""
    if groups is None:
        return twins
    count = len(twins)
    ends = twins, count + np.unique(groups, return_inverse=True)[1]
    links = sparse.coo_array((np.ones(count), ends), shape=(2 * count, 2 * count))
    return connected_components(links, directed=False)[1][twins]
