"""Generated samples, written as the files that users have."""

import networkx as nx
import numpy as np
import pandas as pd

from gad_bench.testing.graphs import ring_with_branches, with_local_anomaly
from gad_bench.testing.traces import RARE_ROUTINE, program

LABELS = {0: "web", 1: "cache", 2: "db", 7: "miner"}


def service_graphs(normal, odd=0, seed=0):
    """By id, networkx graphs with text ids and labels. In the last `odd`, nodes n0 to n5 are a clique."""
    rng, graphs = np.random.default_rng(seed), {}
    for number in range(normal + odd):
        edges, labels = (ring_with_branches if number < normal else with_local_anomaly)(rng)
        graphs[f"{number:03}"] = graph = nx.Graph(label=int(number >= normal))
        for node, label in enumerate(labels):
            graph.add_node(f"n{node}", label=LABELS[label], load=round(rng.normal(1, 0.1), 3))
        graph.add_edges_from((f"n{a}", f"n{b}") for a, b in edges)
    return graphs


def write_edge_tables(graphs, edges, nodes):
    rows = [(name, *edge, graph.graph["label"]) for name, graph in graphs.items() for edge in graph.edges]
    pd.DataFrame(rows, columns=["graph_id", "source", "target", "graph_label"]).to_csv(edges, index=False)
    rows = [{"graph_id": name, "node_id": n} | d for name, g in graphs.items() for n, d in g.nodes(data=True)]
    pd.DataFrame(rows).to_csv(nodes, index=False)


def write_graphml(graphs, folder):
    folder.mkdir()
    for name, graph in graphs.items():
        nx.write_graphml(graph, folder / f"{name}.graphml")


def metric_rows(metrics):
    index = [metrics.ids, metrics.components, metrics.metric_names]
    index = pd.MultiIndex.from_product(index, names=["time", "component", "metric"])
    return pd.DataFrame({"value": metrics.values.ravel()}, index).dropna().reset_index()


def write_topology(metrics, path):
    pd.DataFrame(metrics.components[metrics.edges.T], columns=["source", "target"]).to_csv(path, index=False)


def call_rows(normal, odd=0, seed=0):
    """A labelled log. The last `odd` traces also run the rare routine."""
    rng = np.random.default_rng(seed)
    rows = [
        (f"{number:03}", int(number >= normal), api, thread, index)
        for number in range(normal + odd)
        for index, (api, thread) in enumerate(program(rng, RARE_ROUTINE if number >= normal else ()))
    ]
    return pd.DataFrame(rows, columns=["file_id", "label", "api", "tid", "index"])
