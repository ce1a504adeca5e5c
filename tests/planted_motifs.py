"""Random trees, some with a small motif attached. The motif's nodes are known."""

import networkx as nx
import numpy as np

from gad_bench.evaluation.ranking import ranking_metrics
from gad_bench.testing.graphs import collect

MOTIFS = {
    "house": nx.house_graph(),
    "cycle": nx.cycle_graph(6),
    "grid": nx.convert_node_labels_to_integers(nx.grid_2d_graph(3, 3)),
    "clique": nx.complete_graph(5),
    "new label": nx.empty_graph(1),
}
LABELS = 3


def trees(count, seed, motif=None, chords=0):
    """Graphs of 30 to 60 nodes with random labels, motif included, and which nodes are the motif's.

    `chords` random edges give each tree cycles of its own.
    """
    rng = np.random.default_rng(seed)
    planted = MOTIFS[motif] if motif else nx.Graph()
    graphs, in_motif = [], []
    for size in rng.integers(30, 61, count):
        stem = size - len(planted)
        edges = [(node, rng.integers(node)) for node in range(1, stem + bool(motif))]
        edges += [(stem + first, stem + second) for first, second in planted.edges]
        edges += list(rng.integers(stem, size=(chords, 2)))
        labels = rng.integers(LABELS, size=size)
        if motif == "new label":
            labels[stem] = LABELS
        graphs.append((edges, labels))
        in_motif.append(np.arange(size) >= stem)
    return collect(graphs), np.concatenate(in_motif)


def motif_aurocs(detector, motif, chords=0):
    """Of 100 graphs with the motif against 100 without, and of its nodes against the rest of theirs."""
    usual, (planted, in_motif) = trees(100, 1, chords=chords)[0], trees(100, 2, motif, chords)
    scores = np.concatenate([detector.decision_function(graphs) for graphs in (usual, planted)])
    by_graph = ranking_metrics(np.arange(200) >= 100, scores)
    return by_graph["auroc"], ranking_metrics(in_motif, detector.part_scores(planted))["auroc"]
