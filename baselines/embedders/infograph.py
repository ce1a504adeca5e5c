"""A graph as its InfoGraph vector."""

import copy
from collections.abc import Iterator
from typing import Self

import numpy as np
import torch

from gad_bench.core.detector import Method
from gad_bench.core.errors import InputError, require_count, require_non_negative
from gad_bench.core.graphs import Graphs
from gad_bench.models.gin import NodeBatch, node_batch
from gad_bench.models.infograph import InfoGraphNetwork
from gad_bench.models.network import seeded
from gad_bench.models.node_features import attributes_or_degree
from gad_bench.models.training import draw_batches, infer, train


class InfoGraph(Method):
    def __init__(
        self,
        width: int = 32,
        depth: int = 3,
        lr: float = 1e-3,
        epochs: int = 20,
        batch_size: int = 128,
        seed: int = 0,
    ) -> None:
        self.width, self.depth = width, depth
        self.lr, self.epochs, self.batch_size, self.seed = lr, epochs, batch_size, seed

    def check_settings(self) -> None:
        require_count(width=self.width, depth=self.depth, epochs=self.epochs, batch_size=self.batch_size)
        require_non_negative(lr=self.lr)

    def fit(self, graphs: Graphs) -> Self:
        if min(len(graphs), self.batch_size) < 2:
            raise InputError("InfoGraph contrasts graphs, so it needs at least two in a training batch.")
        with seeded(self.seed):
            in_width = attributes_or_degree(graphs).shape[1]
            self.network_ = InfoGraphNetwork(in_width, self.width, self.depth, self.lr)

        def batches(rng: np.random.Generator) -> Iterator[NodeBatch]:
            drawn = draw_batches(len(graphs), self.batch_size, rng)
            return (_batch(graphs.take(indices)) for indices in drawn if len(indices) > 1)

        train(self.network_, batches, epochs=self.epochs, seed=self.seed)
        return self

    def transform(self, graphs: Graphs) -> np.ndarray:
        # In float32, rounding depends on the order of the nodes, and an Isolation Forest splits on it.
        network = copy.deepcopy(self.network_).double()
        batches = (_batch(chunk, np.float64) for chunk in graphs.chunks(50_000))
        return torch.cat(infer(network, network, batches)).float().numpy()


def _batch(graphs: Graphs, dtype: type = np.float32) -> NodeBatch:
    return node_batch(graphs, attributes_or_degree(graphs).astype(dtype, copy=False))
