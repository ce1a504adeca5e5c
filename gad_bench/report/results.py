"""results.csv: one row per fold. A report needs nothing else."""

from pathlib import Path

import pandas as pd

from gad_bench.core.errors import InputError
from gad_bench.core.files import write_text
from gad_bench.core.text import from_spreadsheet_safe, spreadsheet_safe

FORMAT_VERSION = 1
_TEXT = ("dataset", "method", "code_version", "data_hash", "split_hash", "commit", "trial", "error")


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    safe = frame.rename(columns=spreadsheet_safe)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(spreadsheet_safe)
    write_text(path, safe.to_csv(index=False, lineterminator="\n"))


def write_results(rows: pd.DataFrame, path: Path) -> None:
    times = {name: 4 for name in rows if name.endswith("_seconds")}
    write_csv(rows.round(times).assign(format_version=FORMAT_VERSION), path)


def read_results(path: Path) -> pd.DataFrame:
    names = pd.read_csv(path, nrows=0).columns
    text = [name for name in names if name in _TEXT or name.startswith(("dataset.", "method."))]
    rows = pd.read_csv(
        path,
        dtype=dict.fromkeys(text, str),
        keep_default_na=False,
        na_values=[""],
        float_precision="round_trip",
    )
    if (version := rows.pop("format_version").max()) > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, from a later gad-bench. Upgrade to read it.")
    rows[text] = rows[text].map(from_spreadsheet_safe, na_action="ignore")
    return rows
