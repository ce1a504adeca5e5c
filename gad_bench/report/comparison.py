"""Which rows may be averaged, and which may be set side by side."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import pandas as pd

from gad_bench.protocols.protocol import Protocol
from gad_bench.tasks import load_task
from gad_bench.tasks.base import Metric

PROTOCOL_KEYS = [field.name for field in fields(Protocol)]


@dataclass(frozen=True, eq=False)
class Comparison:
    """The rows of one task under one protocol: a table of datasets by methods.

    The columns `dataset_label` and `method_label` tell apart all that must not share a table cell.
    """

    task: str
    protocol: dict[str, Any]
    title: str
    """What sets it apart from the sweep's other comparisons, or from the usual protocol."""
    rows: pd.DataFrame
    datasets: list[str]
    methods: list[str]

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return load_task(self.task).metrics

    @cached_property
    def finished(self) -> pd.DataFrame:
        return self.rows[self.rows["status"] == "ok"]

    @cached_property
    def folds(self) -> dict[tuple[str, str], frozenset[int]]:
        """The finished folds of each (dataset, method). Two cells compare only if these are the same."""
        groups = self.finished.groupby(["dataset_label", "method_label"])["fold"]
        return {cell: frozenset(folds) for cell, folds in groups}

    def per_cell(self, column: str, statistic: str = "mean", **options: Any) -> pd.DataFrame:
        """Datasets x methods: a statistic over folds and seeds, or NaN where there are none."""
        finished = self.finished.reindex(columns=["dataset_label", "method_label", column])
        groups = finished.astype({column: float}).groupby(["dataset_label", "method_label"])[column]
        return groups.agg(statistic, **options).unstack().reindex(index=self.datasets, columns=self.methods)


def comparisons(rows: pd.DataFrame) -> Iterator[Comparison]:
    rows = rows.assign(
        dataset_label=_labels(rows, "dataset", "data_hash"),
        method_label=_labels(rows, "method", "code_version"),
    )
    for task, of_task in rows.groupby("task", sort=False):
        tried = of_task[of_task["status"] != "skipped"]
        datasets, methods = list(tried["dataset_label"].unique()), list(tried["method_label"].unique())
        varied = [key for key in PROTOCOL_KEYS if of_task[key].nunique() > 1]
        for values, group in of_task.groupby(PROTOCOL_KEYS, sort=False):
            protocol = dict(zip(PROTOCOL_KEYS, values, strict=True))
            usual = vars(Protocol()) | {"data_seed": Protocol(protocol["labels"]).data_seed}
            shown = [key for key in PROTOCOL_KEYS if key in varied or protocol[key] != usual[key]]
            if (group["status"] != "skipped").any():
                title = ", ".join(f"{key}={protocol[key]}" for key in shown)
                yield Comparison(str(task), protocol, title, group, datasets, methods)


def setting_columns(rows: pd.DataFrame, group: str) -> list[str]:
    return [name for name in rows.columns if name.startswith(f"{group}.")]


def _labels(rows: pd.DataFrame, group: str, version: str) -> pd.Series:
    """Each row's name, with the settings and the version in which it differs from others of that name."""
    labels = rows[group].astype(str)
    for (name, _), same_name in rows.groupby([group, "task"]):
        columns = [key for key in setting_columns(rows, group) if same_name[key].nunique(dropna=False) > 1]
        variants = same_name.groupby(columns, dropna=False)[version] if columns else same_name[version]
        if pd.Series(variants.nunique()).max() > 1:
            columns.append(version)
        if columns:
            parts = [key.split(".", 1)[-1] + "=" + same_name[key].fillna("default") for key in columns]
            labels.loc[same_name.index] = [f"{name} ({', '.join(row)})" for row in zip(*parts, strict=True)]
    return labels
