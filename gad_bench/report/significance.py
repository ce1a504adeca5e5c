"""Wilcoxon signed-rank tests between all pairs of methods."""

import itertools

import numpy as np
import pandas as pd
from scipy import stats

from gad_bench.report.comparison import Comparison

COLUMNS = ["method", "other", "metric", "paired_by", "n", "wins", "ties", "losses", "p", "p_holm"]


def wilcoxon_tests(comparison: Comparison) -> pd.DataFrame:
    """Two-sided, on the headline metric. Wins are `method`'s, and Holm's correction is over all the pairs."""
    metric, by_fold = comparison.metrics[0], len(comparison.datasets) == 1
    if comparison.finished.empty:
        return pd.DataFrame(columns=COLUMNS)
    values = comparison.per_cell(metric.column)
    if by_fold:
        values = comparison.finished.pivot_table(metric.column, "fold", "method_label")
        values = values.reindex(columns=comparison.methods)
    tests, folds = [], comparison.folds
    for method, other in itertools.combinations(comparison.methods, 2):
        gaps = (values[method] - values[other]).dropna()
        if not by_fold:
            gaps = gaps[[folds[dataset, method] == folds[dataset, other] for dataset in gaps.index]]
        # Rounding keeps equal results tied, whatever order their folds were added in.
        signed = np.round(gaps.to_numpy() * (1 if metric.higher_is_better else -1), 12)
        counts = [int(np.count_nonzero(test)) for test in (signed > 0, signed == 0, signed < 0)]
        paired_by = "fold" if by_fold else "dataset"
        tests.append([method, other, metric.column, paired_by, len(signed), *counts, signed_rank_p(signed)])
    table = pd.DataFrame(tests, columns=COLUMNS[:-1])
    return table.assign(p_holm=holm(table["p"].to_numpy(float)))


def signed_rank_p(gaps: np.ndarray) -> float:
    """Zero gaps are dropped, as Wilcoxon had it. The p-value is exact, tied ranks included.

    SciPy approximates as soon as there is a tie among more than 13 pairs, and takes seconds on fewer.
    """
    if not len(gaps):
        return float("nan")
    gaps = gaps[gaps != 0]
    doubled_ranks = (2 * stats.rankdata(np.abs(gaps))).astype(int)
    chances = np.ones(1)  # of each doubled sum of the positive ranks, if signs were coin tosses
    for rank in doubled_ranks:
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    smaller_sum = min(doubled_ranks[gaps > 0].sum(), doubled_ranks[gaps < 0].sum())
    return min(1.0, 2 * float(chances[: smaller_sum + 1].sum()))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down correction. A pair that could not be tested is no part of the family."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = np.full(len(p_values), np.nan)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected
