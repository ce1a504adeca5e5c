"""GLocalKD's published figures, ours, and what size alone gives."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from gad_bench.report.comparison import Comparison
from gad_bench.report.figures.style import BLACK, GREY, new_figure, series_style, short
from gad_bench.report.published import Match
from gad_bench.report.table import titled
from gad_bench.report.tables.shortcut import size_alone
from gad_bench.report.variants import grouped


def figures(comparison: Comparison, matches: list[Match]) -> Iterator[tuple[str, Figure]]:
    published = {match.dataset: (match.published, match.published_std) for match in matches}
    series: dict[str, tuple[dict[str, tuple[float, float]], dict[str, Any]]] = {
        "published (second-hand)": (published, {"color": BLACK, "marker": "D", "markerfacecolor": "white"})
    }
    by_name = sorted(grouped(matches, lambda match: match.method).items())  # for the other figures' colours
    for index, (method, of_method) in enumerate(by_name):
        measured = {match.dataset: (match.measured.mean, match.measured.std) for match in of_method}
        series[short(method)] = measured, series_style(index)

    figure, datasets = new_figure(2.6, min(7, 3.6 + 0.45 * len(published))), list(published)
    axes = figure.add_subplot()
    handles: dict[str, Any] = {}
    offsets = np.linspace(-0.3, 0.3, len(series) + 2)[1:-1]
    for offset, (name, (values, style)) in zip(offsets, series.items(), strict=True):
        x = [datasets.index(dataset) + offset for dataset in values]
        mean, std = np.array(list(values.values())).T
        handles[name] = axes.errorbar(x, mean, std, linestyle="none", elinewidth=0.8, **style)
    if comparison.has("size_auroc"):
        sizes = dict(zip(comparison.datasets, size_alone(comparison), strict=True))
        centres, levels = np.arange(len(datasets)), [sizes[dataset].mean for dataset in datasets]
        handles["size alone"] = axes.hlines(levels, centres - 0.4, centres + 0.4, GREY, zorder=1)
    axes.set_xticks(range(len(datasets)), datasets)
    axes.set(xlim=(-0.5, len(datasets) - 0.5), ylabel="AUROC")
    axes.grid(axis="y")
    figure.legend(handles.values(), list(handles), loc="outside upper center", ncols=4, columnspacing=1)
    figure.set_label(
        f"{titled('GLocalKD, published and measured', comparison.title)}. Bars are one standard deviation."
    )
    yield "published", figure
