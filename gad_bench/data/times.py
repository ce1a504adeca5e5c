"""Times as monitoring systems and spreadsheets write them."""

import warnings
from collections.abc import Callable

import numpy as np
import polars as pl

from gad_bench.core.errors import InputError

_DAY_AND_MONTH = r"^(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d{2})\b"
_ISO = "Write times as 2024-01-31 13:45:00."


def parse_times(
    text: pl.Series, error: Callable[[int, str], InputError], day_first: bool | None = None
) -> np.ndarray:
    """Seconds since 1970, where a time without a zone is UTC. A column of plain numbers stays as it is.

    `error(row, problem)` makes the message for a row. Unless `day_first` says how to read 01/02/2024, the
    column must settle it, or both readings must space the steps alike.
    """
    distinct = text.unique(maintain_order=True)
    rows = text.cast(pl.Enum(distinct)).to_physical().to_numpy()

    def refuse(is_bad: np.ndarray, problem: str) -> None:
        if is_bad.any():
            row = int(is_bad[rows].argmax())
            raise error(row, f"the time {text[row][:60]!r} {problem}")

    numbers = distinct.str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy()
    if np.isfinite(numbers[0]):
        refuse(~(np.abs(numbers) < 1e30), "is not a number, as the first one is. Write all times one way.")
        return numbers[rows]
    has_order = day_first is None and distinct.str.contains(_DAY_AND_MONTH).any()
    readings = [_dates(distinct, order) for order in ([True, False] if has_order else [bool(day_first)])]
    readings.sort(key=lambda seconds: int(np.isnan(seconds).sum()))
    refuse(np.isnan(readings[0]), f"is not a date and time. {_ISO}")
    shift = readings[-1] - readings[0]
    if np.ptp(shift) > 1:  # False where the other reading failed
        refuse(shift != 0, f"could have the day or the month first. {_ISO}")
    return readings[0][rows]


def parse_time(key: str, value: object) -> float:
    """The time that a setting gives."""
    return float(parse_times(pl.Series([str(value)]), lambda _, problem: InputError(f"{key}: {problem}"))[0])


def _dates(text: pl.Series, day_first: bool) -> np.ndarray:
    """Seconds, or NaN for text that is no date."""
    import pandas as pd  # slow to import, and numbers do not need it

    text = text.str.replace(r"([+-]\d{4}) [A-Z]+( m=\S+)?$", "$1")  # Go adds a zone name and a clock
    text = text.str.replace(r"^(\d{1,2}[./-]\d{1,2}[./-])(\d{2})\b", "${1}20${2}")
    text = text.str.replace(_DAY_AND_MONTH, "${3}-${2}-${1}" if day_first else "${3}-${1}-${2}")
    text = text.str.replace(r"^(\d{4}-\d+-\d+) (\d{1,2})$", "${1} ${2}:00")
    seconds = np.full(len(text), np.nan)
    # Without a year pandas would supply today's, and it reads a 13th month as a day.
    is_date = text.str.contains(r"\d{4}") & ~text.str.contains(r"^\d{4}[./-](1[3-9]|[2-9]\d)\b|^[\d.]+$")
    for style in ("ISO8601", "mixed"):
        todo = is_date.to_numpy() & np.isnan(seconds)
        with warnings.catch_warnings(action="ignore"):
            found = pd.to_datetime(text.filter(todo).to_list(), format=style, utc=True, errors="coerce")
        seconds[todo] = found.tz_localize(None).to_numpy("datetime64[us]").view(np.int64) / 1e6
        seconds[np.flatnonzero(todo)[found.isna()]] = np.nan
    return seconds
