"""The graph convolutional encoder of GLocalKD and OCGCN."""

import itertools
import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from gad_bench.models.colour_classes import ColourBatch


class ColourGcn(nn.Module):
    """ReLU between layers and none after the last.

    With `unit_length`, each layer's output is scaled to length 1, and a layer norm follows each ReLU.
    """

    def __init__(
        self, in_width: int, width: int, out_width: int, depth: int, *, bias: bool, unit_length: bool = False
    ) -> None:
        super().__init__()
        widths = [in_width, *[width] * (depth - 1), out_width]
        self.unit_length = unit_length
        self.weights = nn.ParameterList(
            # The bound follows the output width, as in the authors' code. Results depend on it.
            torch.empty(before, after).uniform_(-1, 1) * math.sqrt(6 / after)
            for before, after in itertools.pairwise(widths)
        )
        self.biases = nn.ParameterList(torch.zeros(after) for after in widths[1:] if bias)

    def forward(self, batch: ColourBatch) -> Tensor:  # last-layer classes x out_width
        rows = batch.inputs
        for layer, weight in enumerate(self.weights):
            rows = rows @ weight  # before aggregation, while there are fewer classes
            if layer:
                rows = batch.steps[layer - 1] @ rows
            if self.biases:
                rows = rows.add_(self.biases[layer])
            if self.unit_length:
                rows = UnitRows.apply(rows)
            if layer < len(batch.steps):
                rows = layer_norm(rows.relu(), rows.shape[1:]) if self.unit_length else rows.relu_()
        return rows


class UnitRows(torch.autograd.Function):
    """`functional.normalize`, in place and with half its passes over memory."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor) -> Tensor:
        scale = torch.linalg.vector_norm(rows, dim=1, keepdim=True).clamp_(min=1e-12).reciprocal_()
        ctx.mark_dirty(rows.mul_(scale))
        ctx.save_for_backward(rows, scale)
        return rows

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        unit, scale = ctx.saved_tensors
        result = gradient * unit
        along = result.sum(dim=1, keepdim=True)
        return torch.addcmul(gradient, unit, along, value=-1, out=result).mul_(scale)
