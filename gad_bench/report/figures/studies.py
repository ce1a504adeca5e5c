"""A study as lines with error bands, in a panel for each dataset."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from gad_bench.report.figures.style import GREY, PAGE_WIDTH, new_figure, plain_log_ticks, series_style, short
from gad_bench.report.study import Study

_PANELS_PER_FIGURE, _PANELS_PER_ROW, _MAX_MARKERS = 16, 4, 12
_PARTIAL: dict[str, Any] = {"marker": "o", "markersize": 8, "markerfacecolor": "none", "linestyle": "none"}
_LESS_DATA: dict[str, Any] = {"marker": "|", "markersize": 11, "linestyle": "none"}


def figures(study: Study) -> Iterator[tuple[str, Figure]]:
    for start in range(0, len(study.datasets), _PANELS_PER_FIGURE):
        yield study.name, _figure(study, study.datasets[start : start + _PANELS_PER_FIGURE])


def _figure(study: Study, datasets: list[str]) -> Figure:
    n_rows = math.ceil(len(datasets) / _PANELS_PER_ROW)
    n_columns = math.ceil(len(datasets) / n_rows)
    legend = {line: series_style(index) for index, line in enumerate(study.lines)}
    drawn = [cell for (dataset, _, _), cell in study.cells.items() if cell.n and dataset in datasets]
    if any(cell.n < cell.expected for cell in drawn):
        legend["some trials are missing"] = _PARTIAL | {"color": GREY}
    if any(cell.dropped_normals for cell in drawn):
        legend["normals were dropped"] = _LESS_DATA | {"color": GREY}
    width = min(PAGE_WIDTH, 2.4 * n_columns + 1.6)
    names = list(map(short, legend))
    per_row = max(1, min(len(names), int(width / (0.6 + 0.062 * max(map(len, names))))))  # inches a name
    figure = new_figure(1.4 * n_rows + 0.8 + 0.17 * math.ceil(len(legend) / per_row), width)
    for index, dataset in enumerate(datasets, 1):
        _panel(figure.add_subplot(n_rows, n_columns, index), study, dataset)
    handles = [Line2D([], [], **style) for style in legend.values()]
    figure.legend(handles, names, loc="outside upper center", ncols=per_row)
    figure.supxlabel(study.axis_label)
    figure.supylabel(study.comparison.metrics[0].title)
    figure.set_label(f"{study.title}. Bands are one standard deviation over folds and seeds.{study.caveat}")
    return figure


def _panel(axes: Axes, study: Study, dataset: str) -> None:
    values = np.array(study.values)
    for index, line in enumerate(study.lines):
        points = {value: cell for value in values if (cell := study.cells.get((dataset, line, value)))}
        x, cells, style = np.array(list(points)), list(points.values()), series_style(index)
        mean, std = np.array([cell.mean for cell in cells]), np.array([cell.std for cell in cells])
        axes.fill_between(x, mean - std, mean + std, color=style["color"], alpha=0.14, linewidth=0)
        axes.plot(x, mean, **style, markersize=3 if len(x) <= _MAX_MARKERS else 1)
        flags = [cell.n < cell.expected for cell in cells], [cell.dropped_normals for cell in cells]
        for mark, is_flagged in zip((_PARTIAL, _LESS_DATA), flags, strict=True):
            if any(is_flagged):
                axes.plot(x[is_flagged], mean[is_flagged], color=style["color"], markeredgewidth=0.7, **mark)
    if _is_geometric(values):
        axes.set_xscale("log")
        axes.minorticks_off()
        plain_log_ticks(axes.xaxis)
    if len(values) <= 6:
        axes.set_xticks(values, [f"{value:g}" for value in values])
    axes.yaxis.set_major_locator(MaxNLocator(4))
    axes.tick_params(labelsize=7, length=2)
    axes.grid(axis="y")
    axes.set_title(short(dataset, 28))


def _is_geometric(values: np.ndarray) -> bool:
    """Whether they span a wide range, and are spaced more evenly on a log axis, as 32, 64, 128, 256 are."""
    if values[0] <= 0 or values[-1] < 8 * values[0]:
        return False
    linear, logarithmic = (np.diff(x).std() / np.ptp(x) for x in (values, np.log(values)))
    return bool(logarithmic < linear)
