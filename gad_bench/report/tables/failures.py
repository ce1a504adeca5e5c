"""The trials that have no result, and why."""

import textwrap
from operator import itemgetter

import pandas as pd

from gad_bench.report.comparison import as_trials
from gad_bench.report.results import PROTOCOL_KEYS, is_setting
from gad_bench.report.table import Entry, Table, number
from gad_bench.report.variants import grouped

_SHOWN = ("dataset", "method", "status", "error")


def failure_tables(rows: pd.DataFrame) -> list[Table]:
    columns = [*_SHOWN, "seed", "fold", "trial", "task", *PROTOCOL_KEYS, *filter(is_setting, rows)]
    records = as_trials(rows.loc[rows["status"] != "ok", columns])
    body = [
        [*map(Entry, names), Entry(textwrap.shorten(error or "", 160)), number(len(trials), "d")]
        for (*names, error), trials in grouped(records, itemgetter(*_SHOWN)).items()
    ]
    header = ["dataset", "method", "status", "reason", "trials"]
    return [Table("Trials with no result", header, body, records=records, text_columns=4)] if body else []
