"""Published AUROC figures, and the measured cells that they may be set beside.

published.csv holds them with the place where each was seen. None was read in its paper: all are second-hand.
"""

import csv
import math
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gad_bench.report.comparison import Comparison, Summary, same_folds

TOLERANCE = 0.03
BEST_BASELINE = "best-of-7-baselines"
_OUR_NAMES = {
    "GLocalKD": ("glocalkd_padded", "glocalkd"),
    "GOOD-D": ("goodd",),
    "InfoGraph-iF": ("infograph_iforest",),
    "OCGIN": ("ocgin",),
    "OCGTL": ("ocgtl",),
    "PK-iF": ("pk_iforest",),
    "SIGNET": ("signet",),
    "WL-iF": ("wl_iforest",),
}
_BASELINES = ("ocgcn", *(f"{a}_{b}" for a in ("wl", "pk", "infograph") for b in ("iforest", "lesinn")))


class Source(NamedTuple):
    key: str
    title: str
    labels: str
    train_fractions: tuple[float, ...]
    remark: str


PAPER = Source(
    "glocalkd_paper",
    "the GLocalKD paper",
    "minority",
    (1.0,),
    "Table 1 of Ma, Pang, Chen and van den Hengel, WSDM 2022. Its authors evaluated what is glocalkd_padded "
    "here. The best of its seven baselines is picked by the test result, there and here.",
)
SOURCES = (
    PAPER,
    Source(
        "ubgold",
        "UB-GOLD",
        "ubgold",
        (1.0,),
        "Table 3 of arXiv 2406.15523v2, which picks epochs and settings on the test labels. We never do.",
    ),
    Source(
        "lu_yan",
        "Lu and Yan's rerun",
        "ubgold",
        (0.8, 1.0),
        "Their 2026 rerun takes the last epoch, as we do, and trains on 80% of the normals.",
    ),
)


class Match(NamedTuple):
    dataset: str
    method: str
    measured: Summary
    published: float
    published_std: float
    seen_at: str

    @property
    def difference(self) -> float:
        return self.measured.mean - self.published

    @property
    def agrees(self) -> bool | None:
        """To within the tolerance or one published standard deviation. Part of the folds settle nothing."""
        if self.measured.n < self.measured.expected:
            return None
        return round(abs(self.difference), 9) <= max(TOLERANCE, self.published_std)


def matches(comparison: Comparison, source: Source) -> Iterator[Match]:
    """Only a shipped method and dataset with no overridden setting can stand for a published one."""
    protocol = comparison.protocol
    if (
        comparison.metrics[0].column != "auroc"
        or (protocol["labels"], protocol["contamination"], protocol["deduplicate"])
        != (source.labels, 0, False)
        or protocol["train_fraction"] not in source.train_fractions
    ):
        return
    rows = {
        label: row
        for (label, variant), row in zip(
            comparison.dataset_variants.items(), comparison.summaries("auroc"), strict=True
        )
        if variant.is_default
    }
    methods = [
        (m, variant) for m, variant in enumerate(comparison.method_variants.values()) if variant.is_default
    ]
    for figure in figures_of(source):
        if (row := rows.get(figure["dataset"])) is None:
            continue
        if figure["method"] == BEST_BASELINE:
            seven = {variant.name: row[m] for m, variant in methods if variant.name in _BASELINES}
            is_whole = len(seven) == len(_BASELINES) and same_folds(*seven.values())
            ours = (
                {"best of 7 baselines": max(seven.values(), key=lambda cell: cell.mean)} if is_whole else {}
            )
        else:
            names = _OUR_NAMES[figure["method"]]
            ours = {v.label: row[m] for name in names for m, v in methods if v.name == name}
        published = float(figure["auroc"]), float(figure["std"] or math.nan), figure["seen_at"]
        yield from (Match(figure["dataset"], name, cell, *published) for name, cell in ours.items() if cell.n)


@cache
def figures_of(source: Source) -> list[dict[str, str]]:
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        return [figure for figure in csv.DictReader(file) if figure["source"] == source.key]
