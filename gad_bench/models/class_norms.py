"""Normalisation over nodes, where a row stands for a class of them and counts by its share."""

from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn

from gad_bench.models.gin_classes import Round

GRAPH_NORM_EPS = 1e-8


class ClassBatchNorm(nn.Module):
    """`nn.BatchNorm1d` with its defaults."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.ones(width)), nn.Parameter(torch.zeros(width))
        self.running_mean, self.running_var = nn.Buffer(torch.zeros(width)), nn.Buffer(torch.ones(width))

    def forward(self, rows: Tensor, shares: Tensor, n_nodes: int) -> Tensor:
        if not self.training:
            return nn.functional.batch_norm(rows, self.running_mean, self.running_var, self.weight, self.bias)
        result: Tensor
        result, mean, variance = _BatchNorm.apply(rows, shares, self.weight, self.bias)
        self.running_mean.lerp_(mean, 0.1)
        self.running_var.lerp_(variance * (n_nodes / (n_nodes - 1)), 0.1)
        return result


class _BatchNorm(torch.autograd.Function):
    """With half the passes over memory that autograd would make."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, shares: Tensor, weight: Tensor, bias: Tensor) -> tuple[Tensor, ...]:
        mean = shares @ rows
        centred = rows - mean
        buffer = centred * centred
        variance = shares @ buffer
        inverse = (variance + 1e-5).rsqrt_()
        ctx.save_for_backward(centred, shares, weight * inverse, inverse)
        ctx.mark_non_differentiable(mean, variance)
        return torch.addcmul(bias, centred, weight * inverse, out=buffer), mean, variance

    @staticmethod
    def backward(ctx: Any, gradient: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        centred, shares, scale, inverse = ctx.saved_tensors
        buffer = gradient * centred
        by_weight, by_bias = buffer.sum(dim=0) * inverse, gradient.sum(dim=0)
        torch.addcmul(-scale * by_bias, centred, -scale * inverse * by_weight, out=buffer)
        return buffer.mul_(shares[:, None]).addcmul_(gradient, scale), None, by_weight, by_bias


class GraphNormRelu(nn.Module):
    """ReLU of gain * r / rms(r), where r is a node's vector less a learned multiple of its graph's mean."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gain, self.mean_scale = nn.Parameter(torch.ones(width)), nn.Parameter(torch.ones(width))

    def forward(self, rows: Tensor, classes: Round) -> Tensor:
        """The classes are within graphs, so each graph's rows are consecutive."""
        if not rows.is_cpu:
            return self.portable(rows, classes)
        offsets = classes.pool.rows.offsets
        result: Tensor = _GraphNormRelu.apply(rows, self.gain, self.mean_scale, classes.shares, offsets)
        return result

    def portable(self, rows: Tensor, classes: Round) -> Tensor:
        """The same in torch's own operations, for any device."""
        graph = classes.pool.transposed.columns
        sizes = classes.pool @ torch.ones_like(rows[:, :1])
        remainder = rows - (self.mean_scale * (classes.pool @ rows) / sizes)[graph]
        scale = self.gain * ((classes.pool @ remainder.square()) / sizes + GRAPH_NORM_EPS).rsqrt()
        return (remainder * scale[graph]).relu_()


class _GraphNormRelu(torch.autograd.Function):
    """A graph at a time, while its rows are in cache."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, *rest: Tensor) -> Tensor:
        ctx.save_for_backward(rows, *rest)
        result = torch.empty_like(rows)
        ctx.statistics = _normalise(result.numpy(), *(part.detach().numpy() for part in (rows, *rest)))
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        result = torch.empty_like(gradient)
        arrays = (part.detach().numpy() for part in (result, gradient.contiguous(), *ctx.saved_tensors))
        by_gain, by_mean_scale = _gradients(*arrays, *ctx.statistics)
        return result, torch.from_numpy(by_gain), torch.from_numpy(by_mean_scale), None, None


@numba.njit(cache=True, error_model="numpy")
def _normalise(
    result: np.ndarray,
    rows: np.ndarray,
    gain: np.ndarray,
    mean_scale: np.ndarray,
    shares: np.ndarray,
    offsets: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Fills `result`, and returns each graph's mean and 1 / rms."""
    width, zero = len(gain), rows.dtype.type(0)
    means, inverses = np.zeros((2, len(offsets) - 1, width), rows.dtype)
    for graph in range(len(means)):
        own, mean, inverse = range(offsets[graph], offsets[graph + 1]), means[graph], inverses[graph]
        for row in own:
            share, values = shares[row], rows[row]
            for channel in range(width):
                mean[channel] += share * values[channel]
        shift = mean_scale * mean
        for row in own:
            share, values = shares[row], rows[row]
            for channel in range(width):
                remainder = values[channel] - shift[channel]
                inverse[channel] += share * remainder * remainder
        for channel in range(width):
            inverse[channel] = 1 / np.sqrt(inverse[channel] + GRAPH_NORM_EPS)
        scale = gain * inverse
        for row in own:
            values, out = rows[row], result[row]
            for channel in range(width):
                out[channel] = max((values[channel] - shift[channel]) * scale[channel], zero)
    return means, inverses


@numba.njit(cache=True, error_model="numpy")
def _gradients(
    result: np.ndarray,
    gradient: np.ndarray,
    rows: np.ndarray,
    gain: np.ndarray,
    mean_scale: np.ndarray,
    shares: np.ndarray,
    offsets: np.ndarray,
    means: np.ndarray,
    inverses: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Fills `result` with the rows' gradient, and returns those of `gain` and `mean_scale`."""
    width, zero = len(gain), rows.dtype.type(0)
    by_gain, by_mean_scale = np.zeros_like(gain), np.zeros_like(gain)
    for graph in range(len(means)):
        own, mean, inverse = range(offsets[graph], offsets[graph + 1]), means[graph], inverses[graph]
        shift, scale = mean_scale * mean, gain * inverse
        total, along = np.zeros_like(gain), np.zeros_like(gain)
        for row in own:
            values, given, out = rows[row], gradient[row], result[row]
            for channel in range(width):
                remainder, passed = values[channel] - shift[channel], given[channel]
                passed = passed if remainder * scale[channel] > zero else zero
                out[channel] = passed
                total[channel] += passed
                along[channel] += passed * remainder
        through_rms = scale * along * inverse * inverse
        by_shift = through_rms * (mean - shift) - scale * total
        through_mean = mean_scale * by_shift
        by_gain += along * inverse
        by_mean_scale += mean * by_shift
        for row in own:
            share, values, out = shares[row], rows[row], result[row]
            for channel in range(width):
                shared = through_mean[channel] - through_rms[channel] * (values[channel] - shift[channel])
                out[channel] = scale[channel] * out[channel] + share * shared
    return by_gain, by_mean_scale
