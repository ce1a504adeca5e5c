"""The numbers that a graph network starts from."""

import numpy as np

from gad_bench.core.graphs import Graphs


def attributes_or_degree(graphs: Graphs) -> np.ndarray:
    """Nodes x features, as in the GLocalKD paper: the attributes, or else the degree as one number."""
    if graphs.node_attributes is not None:
        return graphs.node_attributes
    return graphs.degrees.astype(np.float32)[:, None]
