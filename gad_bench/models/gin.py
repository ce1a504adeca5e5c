"""Node-wise batches of graphs, and PyG's GIN layer on them."""

from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch_geometric.nn import GINConv

from gad_bench.core.graphs import Graphs
from gad_bench.models.sparse import SparseMatrix


class NodeBatch(NamedTuple):
    features: Tensor  # nodes x features
    adjacency: SparseMatrix  # nodes x nodes
    members: SparseMatrix  # graphs x nodes, of ones: sum pooling
    graph_of_node: Tensor


def node_batch(graphs: Graphs, features: np.ndarray) -> NodeBatch:
    nodes = np.arange(graphs.n_nodes)
    members = sparse.csr_array((np.ones(len(nodes), np.float32), nodes, graphs.offsets))
    return NodeBatch(
        torch.from_numpy(features),
        SparseMatrix.of(graphs.adjacency(), symmetric=True),
        SparseMatrix.of(members),
        torch.from_numpy(graphs.graph_of_node),
    )


class GinLayer(GINConv):
    """Adds a node's vector to the sum of its neighbours', then applies linear, ReLU, linear."""

    def __init__(self, in_width: int, width: int, bias: bool = True) -> None:
        super().__init__(
            nn.Sequential(nn.Linear(in_width, width, bias), nn.ReLU(), nn.Linear(width, width, bias))
        )

    def propagate(self, edge_index: SparseMatrix, x: tuple[Tensor, Tensor], size: Any = None) -> Tensor:
        # One sparse product, where PyG would hold a message per edge.
        return edge_index @ x[0]
