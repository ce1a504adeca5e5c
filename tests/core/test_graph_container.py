import networkx as nx
import numpy as np
import pytest

from gad_bench.core.colours import colour_rounds
from gad_bench.core.graphs import Graphs
from tests.random_graphs import as_networkx, random_graphs


def contents(graphs):
    return [(sorted(map(sorted, g.edges)), sorted(g.nodes(data="label"))) for g in as_networkx(graphs)]


def test_edges_become_one_simple_undirected_graph():
    sources, targets = np.array([(0, 1), (1, 0), (0, 1), (2, 1), (2, 2), (3, 3)]).T
    graphs = Graphs.from_edges(np.array([3, 1]), sources, targets)
    assert graphs.adjacency().toarray().tolist() == [[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 0], [0] * 4]
    assert graphs.degrees.tolist() == [1, 2, 1, 0] and graphs.edge_counts.tolist() == [2, 0]


@pytest.mark.parametrize("seed", range(4))
def test_take_concatenate_and_chunks_keep_each_graph(seed):
    graphs, other = random_graphs(seed), random_graphs(seed + 9)
    chosen, each = np.random.default_rng(seed).integers(12, size=20), contents(graphs)
    assert contents(graphs.take(chosen)) == [each[index] for index in chosen]
    assert contents(Graphs.concatenate(graphs, other)) == each + contents(other)
    assert [graph for chunk in graphs.chunks(9) for graph in contents(chunk)] == each
    assert Graphs.from_arrays(graphs.to_arrays()).digest == graphs.digest != other.digest


@pytest.mark.parametrize("seed", range(4))
def test_colours_split_nodes_as_networkx_does(seed):
    graphs = random_graphs(seed, labels=2)
    hashes = [
        nx.weisfeiler_lehman_subgraph_hashes(g, node_attr="label", iterations=2) for g in as_networkx(graphs)
    ]
    theirs = [of_graph[node][-1] for of_graph in hashes for node in sorted(of_graph)]
    *_, ours = colour_rounds(graphs, graphs.node_labels, 2)
    assert len(set(ours)) == len(set(theirs)) == len(set(zip(ours, theirs, strict=True)))
