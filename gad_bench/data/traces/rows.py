"""What both layouts of a trace file are parsed into."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl


class Rows(NamedTuple):
    """Calls in any order, as integers. Files and APIs are numbered as they first appear."""

    files: np.ndarray
    indices: np.ndarray
    apis: np.ndarray
    threads: np.ndarray


class Numbering:
    """Numbers the values of a column, block after block. Python sees each spelling once only."""

    def __init__(self, clean: Callable[[str], str] = str.strip) -> None:
        self.numbers: dict[str, int] = {}
        self.dtype = pl.Categorical(pl.Categories.random())
        self._clean = clean
        self._by_category = np.empty(0, np.int32)
        self._keep_alive = pl.Series(dtype=self.dtype)  # Polars forgets categories that no column uses

    def __call__(self, column: pl.Series) -> np.ndarray:
        column = column if column.dtype == self.dtype else column.cast(self.dtype)
        categories = column.to_physical().to_numpy()
        if (missing := int(categories.max(initial=0)) + 1 - len(self._by_category)) > 0:
            self._by_category = np.pad(self._by_category, (0, missing), constant_values=-1)
        numbers = self._by_category.take(categories)
        if numbers.min(initial=0) < 0:
            new = column.filter(numbers < 0).unique(maintain_order=True)
            self._by_category[new.to_physical().to_numpy()] = [
                self.numbers.setdefault(self._clean(value), len(self.numbers)) for value in new.to_list()
            ]
            numbers = self._by_category.take(categories)
        return numbers

    def values(self) -> list[str]:
        return list(self.numbers)


@dataclass
class Seen:
    """What the numbers in `Rows` stand for. It is complete once the last block is read."""

    apis: Numbering = field(default_factory=Numbering)
    ids: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    """One per id, or none."""
