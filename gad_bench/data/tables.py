"""Delimited tables with a header, as people and spreadsheets save them. Every table reader starts here."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from gad_bench.core.errors import InputError

MAX_BYTES = 2 * 2**30
HEADER_LINES = 30
"""How far down a header may be."""
SEPARATORS = ",\t;|"
MISSING = ("", "na", "n/a", "nan", "null", "none", "#n/a", "-")
Columns = Mapping[str, Sequence[str]]
"""For each role, the column names that may stand for it, best first."""


class Header(NamedTuple):
    line: int
    """Counted from 0."""
    separator: str
    names: list[str]
    roles: dict[str, str]
    """The name, as the file has it, of each role that was found."""


@dataclass(frozen=True)
class Table:
    """Cells as trimmed text. A column is asked for by its role or by its name in the file."""

    path: Path
    header: Header
    cells: pl.DataFrame
    lines: np.ndarray
    """Each row's line in the file, counted from 1."""

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, role: str) -> bool:
        return role in self.header.roles

    @property
    def other_columns(self) -> list[str]:
        return [name for name in self.cells.columns if name not in self.header.roles.values()]

    def column(self, role: str) -> pl.Series:
        return self.cells[self.header.roles.get(role, role)]

    def text(self, role: str) -> pl.Series:
        """A column that has a value in every row."""
        column = self.column(role)
        self.refuse(column == "", column, "is empty. Fill it in, or remove the row.")
        return column

    def numbers(self, role: str, allow_missing: bool = False) -> np.ndarray:
        """Float64, with NaN for a missing value where those are allowed."""
        column = self.column(role)
        values = column.cast(pl.Float64, strict=False)
        if values.has_nulls():
            values = self._in_plain_notation(column).cast(pl.Float64, strict=False)
        is_bad = ~values.is_finite().fill_null(False)
        if allow_missing and is_bad.any():
            is_bad &= ~column.str.to_lowercase().is_in(MISSING)
        self.refuse(is_bad, column, "is not a number. Correct it.")
        return values.to_numpy(writable=True)

    def refuse(self, is_bad: pl.Series, column: pl.Series, problem: str) -> None:
        """Raise for the first bad row, if there is one."""
        if is_bad.any():
            row = int(is_bad.arg_true()[0])
            value = f" ({column[row][:60]!r})" if column[row] else ""
            raise self.error(row, f"{column.name}{value} {problem}")

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def _in_plain_notation(self, column: pl.Series) -> pl.Series:
        """Undo decimal commas and digit grouping, where the column leaves no doubt which it has."""
        text = column.str.replace_all("\u2212", "-").str.replace_all(r"[\s'](\d{3})", "$1")
        with_comma = text.filter(text.str.contains(",", literal=True))
        groups = with_comma.str.contains(r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$")
        if not groups.all():
            is_decimal = text.str.contains(r"^[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?([eE][+-]?\d+)?$")
            converted = text.str.replace_all(".", "", literal=True).str.replace(",", ".")
            mixed = text.str.contains(".", literal=True) & ~is_decimal
            if mixed.any():  # the column has decimal points, so its commas stay, and are refused
                return text
            return converted.zip_with(is_decimal, text)
        if not (text.str.contains(r"\.|,.*,").any()):
            problem = "could have a decimal comma or a thousands separator. Write it with a point or neither."
            self.refuse(text.str.contains(",", literal=True), column, problem)
        return text.str.replace_all(",", "")


def read_table(path: Path, required: Columns, optional: Columns | None = None) -> Table:
    """Read the table whose header has the required columns. Lines above it and empty rows are skipped."""
    return parse_table(path, read_text(path), required, optional)


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES >> 30} GB for a table. Split it.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Give the path of a readable file."
        ) from error


def parse_table(path: Path, text: str, required: Columns, optional: Columns | None = None) -> Table:
    """`read_table` for text that is already in memory. `path` is for messages."""
    *top, rest = text.split("\n", HEADER_LINES)
    header = find_header(path, top if len(top) == HEADER_LINES else [*top, rest], required, optional)
    body = "\n".join([*top, rest][header.line + 1 :])
    cells, lines = _parse_rows(path, body, header)
    cells = cells.select(pl.all().fill_null("").str.strip_chars())
    is_filled = cells.select(pl.any_horizontal(pl.all() != "")).to_series()
    # Files that were joined end to end repeat their header.
    repeats = cells.select(pl.all_horizontal(pl.nth(i) == name for i, name in enumerate(header.names)))
    keep = is_filled & ~repeats.to_series()
    cells, lines = cells.filter(keep), lines[keep.to_numpy()]
    if not len(lines):
        raise InputError(f"{path} has a header and no rows. Add the data.")
    named = {f"column_{index}": name for index, name in enumerate(header.names) if name}
    return Table(path, header, cells.select(pl.col(key).alias(name) for key, name in named.items()), lines)


def find_header(
    path: Path | str, lines: Iterable[str], required: Columns, optional: Columns | None = None
) -> Header:
    """The first line that names every required column, whatever its letter case, spacing and separator."""
    wanted = {**required, **(optional or {})}
    nearest: Header | None = None
    for number, line in enumerate(itertools.islice(lines, HEADER_LINES)):
        if "\0" in line:
            raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.")
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            try:
                names = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            except csv.Error:
                continue
            names = [name.strip() for name in names]
            by_key = {column_key(name): name for name in names if name}
            roles: dict[str, str] = {}
            for role, options in wanted.items():
                found = (by_key[key] for key in map(column_key, options) if key in by_key)
                if name := next((name for name in found if name not in roles.values()), None):
                    roles[role] = name
            header = Header(number, separator, names, roles)
            if required.keys() <= roles.keys():
                _refuse_repeats(path, header)
                return header
            if nearest is None or (len(roles), len(by_key)) > (len(nearest.roles), len(nearest.names)):
                nearest = header
    if nearest is None or not any(nearest.names):
        raise InputError(f"{path} is empty. It needs a header and rows.")
    missing = "; ".join(
        " or ".join(options) for role, options in required.items() if role not in nearest.roles
    )
    has = ", ".join(name[:30] for name in nearest.names[:12])
    raise InputError(
        f"{path} has no column named {missing}. Line {nearest.line + 1} has: {has}. Name the column."
    )


def column_key(name: str) -> str:
    """`Graph ID`, `graph_id` and `graphId` are one name."""
    return re.sub(r"[\s_\-#]", "", name).casefold()


def _refuse_repeats(path: Path | str, header: Header) -> None:
    seen: set[str] = set()
    for name in filter(None, header.names):
        if column_key(name) in seen:
            raise InputError(f"{path}, line {header.line + 1}: two columns are named {name!r}. Rename one.")
        seen.add(column_key(name))


def _parse_rows(path: Path, body: str, header: Header) -> tuple[pl.DataFrame, np.ndarray]:
    """The rows, as wide as the header, and their line numbers. Short rows end in empty cells."""
    width, first_line = len(header.names), header.line + 2
    schema = {f"column_{index}": pl.String for index in range(width)}
    if '"' not in body:  # one line is one row, which Polars reads many times faster than the csv module
        top = header.separator.join(schema) + "\n"
        try:
            cells = pl.read_csv(
                (top + body).encode(), separator=header.separator, schema=schema, quote_char=None
            )
            return cells, np.arange(len(cells)) + first_line
        except pl.exceptions.ComputeError:
            pass  # a row is too long: its extra cells may be empty, or else the loop names it
    reader = csv.reader(io.StringIO(body), delimiter=header.separator, skipinitialspace=True, strict=True)
    rows, lines, line = [], [], first_line
    try:
        for row in reader:
            if any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"{path}, line {line}: {len(row)} values, but the header has {width}. "
                    f"Put quotes around a value that holds {header.separator!r}."
                )
            rows.append(row[:width] + [""] * (width - len(row)))
            lines.append(line)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check the quotes from there on.") from error
    return pl.DataFrame(rows, schema=schema, orient="row"), np.array(lines, np.int64)
