"""InfoGraph (Sun, Hoffmann, Verma and Tang, ICLR 2020).

With t the dot product of a node's and a graph's projections, the loss is the mean softplus(-t) for a node and
its own graph, plus the mean softplus(t) for the other graphs of the batch.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from gad_bench.models.gin import GinLayer, NodeBatch
from gad_bench.models.network import Network


class InfoGraphNetwork(Network):
    def __init__(self, in_width: int, width: int, depth: int, lr: float) -> None:
        super().__init__()
        self.save_hyperparameters()
        self.layers = nn.ModuleList(GinLayer(width if layer else in_width, width) for layer in range(depth))
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for _ in range(depth))
        self.project_nodes, self.project_graphs = Projector(width * depth), Projector(width * depth)

    def encode_nodes(self, batch: NodeBatch) -> Tensor:  # nodes x (depth * width)
        rounds = [batch.features]
        for layer, norm in zip(self.layers, self.norms, strict=True):
            rounds.append(norm(layer(rounds[-1], batch.adjacency).relu_()))
        return torch.cat(rounds[1:], dim=1)

    def forward(self, batch: NodeBatch) -> Tensor:  # graphs x (depth * width)
        return batch.members @ self.encode_nodes(batch)

    def loss(self, batch: NodeBatch) -> Tensor:
        nodes = self.encode_nodes(batch)
        agreement = self.project_nodes(nodes) @ self.project_graphs(batch.members @ nodes).T  # nodes x graphs
        own = batch.graph_of_node[:, None]
        positive = softplus(-agreement.gather(1, own)).mean()
        negative = softplus(agreement).scatter_(1, own, 0.0).sum()
        return positive + negative / (agreement.numel() - len(own))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.hparams["lr"], fused=True)


class Projector(nn.Module):
    """Three linear layers with ReLU, plus a linear shortcut."""

    def __init__(self, width: int) -> None:
        super().__init__()
        layers = (layer for _ in range(3) for layer in (nn.Linear(width, width), nn.ReLU(inplace=True)))
        self.block, self.shortcut = nn.Sequential(*layers), nn.Linear(width, width)

    def forward(self, rows: Tensor) -> Tensor:
        result: Tensor = self.block(rows) + self.shortcut(rows)
        return result
