"""Sums and maxima over rows that a constant sparse matrix picks: message passing and pooling."""

from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag


class _Csr(NamedTuple):
    offsets: Tensor
    columns: Tensor
    weights: Tensor

    @classmethod
    def of(cls, matrix: Any) -> "_Csr":
        csr = sparse.csr_array(matrix)
        indptr, indices = csr.indptr.astype(np.int32), csr.indices.astype(np.int32)
        return cls(*map(torch.from_numpy, (indptr, indices, csr.data.astype(np.float32))))

    def times(self, rows: Tensor) -> Tensor:
        # On the CPU this is about twice as fast as torch.sparse, and it runs on CUDA as it is.
        return embedding_bag(
            self.columns,
            rows.detach().contiguous(),
            self.offsets,
            mode="sum",
            per_sample_weights=self.weights.to(rows.dtype),
            include_last_offset=True,
        )


class SparseMatrix(NamedTuple):
    """A constant matrix that keeps its transpose, so that its gradient is as fast as its product."""

    rows: _Csr
    transposed: _Csr

    @classmethod
    def of(cls, matrix: sparse.sparray, symmetric: bool = False) -> "SparseMatrix":
        rows = _Csr.of(matrix)
        return cls(rows, rows if symmetric else _Csr.of(matrix.T))

    def __matmul__(self, dense: Tensor) -> Tensor:
        product: Tensor = _Product.apply(dense, self)
        return product

    def argmax(self, dense: Tensor) -> Tensor:
        """For each row of this matrix and each channel, the picked row of `dense` with the largest value."""
        offsets, columns, _ = self.rows
        dense = dense.detach().contiguous()
        if dense.is_cpu:  # torch's own kernel is not vectorised
            return torch.from_numpy(_argmax(offsets.numpy(), columns.numpy(), dense.numpy()))
        return self.torch_argmax(dense)

    def torch_argmax(self, dense: Tensor) -> Tensor:
        offsets, columns, _ = self.rows
        # Mode 2 is the max, and the last result its winners, which functional.embedding_bag drops.
        return torch.embedding_bag(dense, columns.long(), offsets[:-1].long(), False, 2)[3]

    def max(self, dense: Tensor) -> Tensor:
        """Max pooling. Every row of this matrix must pick at least one row of `dense`."""
        return dense.gather(0, self.argmax(dense))


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, dense: Tensor, matrix: SparseMatrix) -> Tensor:
        ctx.transposed = matrix.transposed
        return matrix.rows.times(dense)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.transposed.times(gradient), None


@numba.njit(cache=True)
def _argmax(offsets: np.ndarray, columns: np.ndarray, dense: np.ndarray) -> np.ndarray:
    width = dense.shape[1]
    winners = np.empty((len(offsets) - 1, width), np.int64)
    best, best_row = np.empty(width, dense.dtype), np.empty(width, np.int32)
    for bag in range(len(winners)):
        best[:] = -np.inf
        best_row[:] = columns[offsets[bag]]
        for row in columns[offsets[bag] : offsets[bag + 1]]:
            values = dense[row]
            for channel in range(width):
                wins = values[channel] > best[channel]
                best[channel] = values[channel] if wins else best[channel]
                best_row[channel] = row if wins else best_row[channel]
        winners[bag] = best_row
    return winners
