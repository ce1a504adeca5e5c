"""The layout with a row for each call: `file_id,label,api,tid,return_value,index`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np
import polars as pl

from gad_bench.core.dataset import label_text
from gad_bench.core.errors import InputError
from gad_bench.data.tables import Header, Table, parse_rows
from gad_bench.data.traces.rows import Numbering, Rows, Seen
from gad_bench.data.traces.source import read_line

BLOCK_CHARACTERS = 2**22


class CallLog:
    """Polars types a tidy block at once. Any other goes to `tables`, which mends it or names the line."""

    def __init__(self, name: Path, header: Header, seen: Seen) -> None:
        self.name, self.header, self.seen = name, header, seen
        self.files, self.labels, self.threads = Numbering(), Numbering(label_text), Numbering(label_text)
        self.label_of_file = np.empty(0, np.int32)

    def blocks(self, text: TextIO) -> Iterator[Rows]:
        lines_before = self.header.line + 1
        while block := text.read(BLOCK_CHARACTERS) + read_line(self.name, text):
            data = block.encode()
            line_count = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")) + (block[-1] != "\n")
            columns = self._tidy_columns(data, line_count)
            if columns is None or (rows := self._rows(columns)) is None:
                table = parse_rows(self.name, block, self.header._replace(line=lines_before - 1))
                rows = self._rows(self._mended_columns(table)) if len(table) else None
            if rows is not None:
                yield rows
            lines_before += int(line_count)
        self.seen.ids = self.files.values()
        labels = self.labels.values()
        self.seen.labels = [labels[number] for number in self.label_of_file]

    def _tidy_columns(self, data: bytes, line_count: int) -> pl.DataFrame | None:
        has_quotes = b'"' in data
        if has_quotes and b' "' in data:  # Polars would take these quotes as part of the value
            return None
        role_of = {name: role for role, name in self.header.roles.items()}
        columns = [role_of.get(name, f"unused_{place}") for place, name in enumerate(self.header.names)]
        types = {"index": pl.Int64, "api": self.seen.apis.dtype, "tid": self.threads.dtype}
        try:
            cells = pl.read_csv(
                data,
                has_header=False,
                separator=self.header.separator,
                quote_char='"' if has_quotes else None,
                schema={column: types.get(column, pl.String) for column in columns},  # type: ignore[misc]
            ).select(*self.header.roles)
        except pl.exceptions.PolarsError:
            return None
        return None if len(cells) != line_count or any(cells.null_count().row(0)) else cells

    def _mended_columns(self, table: Table) -> pl.DataFrame:
        columns = {role: table.text(role) for role in self.header.roles}
        indices = columns["index"].cast(pl.Int64, strict=False)
        if indices.has_nulls():
            numbers = pl.Series(table.numbers("index"))
            is_whole = (numbers == numbers.floor()) & (numbers.abs() < 2**63)
            table.refuse(~is_whole, columns["index"], "is not a whole number of 64 bits. Correct it.")
            indices = indices.fill_null(numbers.cast(pl.Int64))
        return pl.DataFrame(columns | {"index": indices})

    def _rows(self, columns: pl.DataFrame) -> Rows | None:
        """None if a cell is blank."""
        # A file's rows mostly come together, so its id and label are looked up once for each run of them.
        owner = [role for role in ("file_id", "label") if role in columns]
        differs = pl.any_horizontal(pl.col(role).ne_missing(pl.col(role).shift()) for role in owner)
        firsts = columns.select(differs).to_series().arg_true()
        files = self.files(columns["file_id"].gather(firsts))
        labels = self.labels(columns["label"].gather(firsts)) if "label" in columns else None
        apis = self.seen.apis(columns["api"])
        threads = self.threads(columns["tid"]) if "tid" in columns else np.zeros_like(apis)
        if any("" in column.numbers for column in (self.files, self.labels, self.seen.apis, self.threads)):
            return None
        if labels is not None:
            self._note_labels(files, labels)
        run_lengths = np.diff(firsts.to_numpy().astype(np.int64), append=len(columns))
        return Rows(np.repeat(files, run_lengths), columns["index"].to_numpy(), apis, threads)

    def _note_labels(self, files: np.ndarray, labels: np.ndarray) -> None:
        known = len(self.label_of_file)
        self.label_of_file = np.pad(self.label_of_file, (0, len(self.files.numbers) - known))
        self.label_of_file[files[files >= known]] = labels[files >= known]
        if len(clashes := np.flatnonzero(self.label_of_file[files] != labels)):
            file, label = files[clashes[0]], labels[clashes[0]]
            both = [self.labels.values()[number] for number in (label, self.label_of_file[file])]
            raise two_labels(self.name, self.files.values()[file], *sorted(both))


def two_labels(name: Path, file_id: str, first: str, second: str) -> InputError:
    return InputError(
        f"{name}: file id {file_id[:80]!r} has two labels, {first[:60]!r} and {second[:60]!r}. "
        "Give all of a file's rows one label."
    )
