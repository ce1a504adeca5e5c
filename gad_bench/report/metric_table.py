"""The paper's table: datasets by methods."""

import pandas as pd

from gad_bench.report.comparison import Comparison, setting_columns
from gad_bench.report.table import Entry, Table
from gad_bench.tasks.base import Metric

TESTED_METHODS = ("glocalkd", "glocalkd_padded")
"""A table gives these methods' p-values against the others. Without them, it gives the first method's."""


def metric_table(comparison: Comparison, metric: Metric, tests: pd.DataFrame | None = None) -> Table:
    cells = cell_statistics(comparison, metric)
    body = [
        [Entry(dataset), *map(_entry, of_dataset.itertuples())]
        for dataset, of_dataset in cells.groupby("dataset", sort=False)
    ]
    notes = ["Mean ± standard deviation over folds and seeds."]
    if not metric.higher_is_better:
        notes.append("Lower is better.")
    if (cells["n"].between(1, cells["expected"] - 1)).any():
        notes.append("(k/n): only k of the cell's n trials have a result.")
    if cells["dropped_normals"].any():
        notes.append("†: too few anomalies for this rate, so normals were dropped and there is less data.")
    footer = []
    if len(comparison.methods) > 1:
        ranks = method_ranks(comparison, metric)
        means = ranks.mean()
        footer.append([Entry("mean rank"), *(Entry(_number(r, 2), r == means.min()) for r in means)])
        if len(ranks) < len(comparison.datasets):
            notes.append(
                f"Ranks are over the {len(ranks)} datasets on which all methods have the same folds."
            )
    if tests is not None and len(tests):
        footer += _p_rows(comparison, tests)
        notes.append("p: two-sided Wilcoxon signed-rank test, uncorrected; wilcoxon.csv has Holm's.")
        if len(comparison.datasets) == 1:
            notes.append(
                "One dataset, so p pairs folds. They are not independent, and five give at least 0.0625."
            )
    title = ", ".join(filter(None, [metric.title, comparison.title]))
    return Table(title, ["dataset", *comparison.methods], body, footer, notes + _overrides_note(comparison))


def cell_statistics(comparison: Comparison, metric: Metric) -> pd.DataFrame:
    """One row per table cell, missing ones too."""
    index = pd.MultiIndex.from_product([comparison.datasets, comparison.methods], names=["dataset", "method"])
    trials = comparison.rows.groupby(["dataset_label", "method_label"])
    means = comparison.per_cell(metric.column)
    best = (means.max if metric.higher_is_better else means.min)(axis=1)
    wide = {
        "mean": means,
        "std": comparison.per_cell(metric.column, "std", ddof=0),
        "n": comparison.per_cell(metric.column, "count").fillna(0).astype(int),
        "dropped_normals": comparison.per_cell("dropped_normals", "max") > 0,
        "is_best": means.sub(best, axis=0).abs().lt(1e-12) & (len(comparison.methods) > 1),
    }
    cells = pd.DataFrame({name: frame.to_numpy().ravel() for name, frame in wide.items()}, index=index)
    cells["expected"] = (trials["n_folds"].max() * trials["seed"].nunique()).reindex(index, fill_value=0)
    cells["status"] = trials["status"].agg(_worst_status).reindex(index, fill_value="missing")
    return cells.reset_index()


def method_ranks(comparison: Comparison, metric: Metric) -> pd.DataFrame:
    """Datasets x methods, 1 for the best, on the datasets where every method has the same folds."""
    means = comparison.per_cell(metric.column).dropna(axis=1, how="all").dropna()
    whole = [name for name in means.index if len({comparison.folds[name, m] for m in means.columns}) == 1]
    ranks = means.loc[whole].round(12).rank(axis=1, ascending=not metric.higher_is_better)
    return ranks.reindex(columns=comparison.methods)


def _worst_status(statuses: pd.Series) -> str:
    return next((status for status in statuses if status != "ok"), "ok")


def _entry(cell: tuple) -> Entry:
    _, _, _, mean, std, n, dropped_normals, is_best, expected, status = cell
    if not n:
        return Entry({"ok": "n/a", "missing": "missing"}.get(status, f"missing ({status})"))
    coverage = f" ({n}/{expected})" if n < expected else ""
    return Entry(f"{mean:.3f} ± {std:.3f}{coverage}{' †' * dropped_normals}", is_best)


def _p_rows(comparison: Comparison, tests: pd.DataFrame) -> list[list[Entry]]:
    p = {frozenset(pair): value for *pair, value in tests[["method", "other", "p"]].itertuples(index=False)}
    tested = [name for name in TESTED_METHODS if name in comparison.methods] or comparison.methods[:1]
    return [
        [
            Entry(f"p vs {name}"),
            *(
                Entry("" if other == name else _p_text(p[frozenset((name, other))]))
                for other in comparison.methods
            ),
        ]
        for name in tested
    ]


def _p_text(p: float) -> str:
    return "<0.0001" if p < 1e-4 else _number(p, 4)


def _number(value: float, digits: int) -> str:
    return "n/a" if pd.isna(value) else f"{value:.{digits}f}"


def _overrides_note(comparison: Comparison) -> list[str]:
    """Settings that no column's name shows, because all of a method's rows share them."""
    found: dict[str, list[str]] = {}
    for method, rows in comparison.rows.groupby("method", sort=False):
        for key in setting_columns(rows, "method"):
            if rows[key].notna().all() and rows[key].nunique() == 1:
                found.setdefault(f"{key}={rows[key].iloc[0]}", []).append(str(method))
    return [f"With {setting} for {', '.join(methods)}." for setting, methods in found.items()]
