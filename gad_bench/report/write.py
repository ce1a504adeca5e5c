"""Write a sweep's report folder."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from gad_bench.core.files import Arrays, remove, write_text
from gad_bench.report.comparison import PROTOCOL_KEYS, comparisons
from gad_bench.report.metric_table import cell_statistics, metric_table
from gad_bench.report.results import write_csv
from gad_bench.report.significance import COLUMNS, wilcoxon_tests
from gad_bench.report.table import Table

Outputs = Callable[[str], Arrays | None]
"""A trial's stored arrays, by the key in its row's `trial` column."""


@dataclass(frozen=True)
class Report:
    folder: Path
    text: str
    """The headline tables, for a terminal."""
    markdown: str
    p_values: dict[str, float]


def write_report(rows: pd.DataFrame, folder: Path, title: str, outputs: Outputs | None = None) -> Report:
    found = list(comparisons(rows))
    has_tasks = len({comparison.task for comparison in found}) > 1
    tables: dict[str, list[Table]] = defaultdict(list)
    cells: dict[str, list[pd.DataFrame]] = defaultdict(list)
    p_values: dict[str, float] = {}
    headlines, all_tests = [], []
    for comparison in found:
        tests = wilcoxon_tests(comparison)
        all_tests.append(tests.assign(**comparison.protocol))
        for test in tests.dropna(subset="p").itertuples():
            pair = "/".join(filter(None, [comparison.title, f"{test.method} vs {test.other}"]))
            p_values |= {f"p/{pair}": test.p, f"p_holm/{pair}": test.p_holm}
        for metric in comparison.metrics:
            name = f"{comparison.task}_{metric.column}" if has_tasks else metric.column
            is_headline = metric == comparison.metrics[0]
            tables[name].append(metric_table(comparison, metric, tests if is_headline else None))
            cells[name].append(cell_statistics(comparison, metric).assign(**comparison.protocol))
            headlines += tables[name][-1:] * is_headline

    remove(folder)  # files of an earlier report would pass for current ones
    for name, of_metric in tables.items():
        write_text(folder / f"{name}.md", "\n".join(table.markdown() for table in of_metric))
        write_text(folder / f"{name}.tex", "\n".join(table.latex() for table in of_metric))
        write_csv(pd.concat(cells[name]), folder / f"{name}.csv")
    write_csv(pd.concat([pd.DataFrame(columns=COLUMNS + PROTOCOL_KEYS), *all_tests]), folder / "wilcoxon.csv")
    text = "\n\n".join(table.plain() for table in headlines)
    return Report(folder, text, "\n".join(table.markdown() for table in headlines), p_values)
