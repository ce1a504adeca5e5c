"""Plain columns that fit a terminal. A star stands for bold."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable
from itertools import zip_longest

from gad_bench.report.formats import one_line
from gad_bench.report.table import Entry, Table

WIDTH = 120


def terminal(table: Table) -> str:
    """The first layout that fits: in full and either way up, then brief, and at last in several blocks."""
    shapes = sorted([table, table.turned()], key=lambda shape: len(shape.header) > 4 * len(shape.body))
    lines, notes = _first_fit(shapes, is_brief=False), table.notes
    if not lines:
        lines = _first_fit(shapes, is_brief=True) or _in_blocks(min(shapes, key=lambda s: len(s.header)))
        notes = table.brief_notes or notes
    has_best = any(entry.is_bold for row in table.body for entry in row)
    return "\n".join([one_line(table.title) + " (* best)" * has_best, *lines, *wrapped(notes)])


def wrapped(notes: Iterable[str]) -> list[str]:
    return [line for note in notes for line in textwrap.wrap(one_line(note), WIDTH, break_on_hyphens=False)]


def _first_fit(shapes: list[Table], is_brief: bool) -> list[str] | None:
    return next(filter(_fits, (_lines(shape, is_brief) for shape in shapes)), None)


def _in_blocks(table: Table) -> list[str]:
    for most in range(min(len(table.header), WIDTH // 7), 0, -1):
        lines = [line for block in table.blocks(most) for line in [*_lines(block, is_brief=True), ""]]
        if _fits(lines):
            break
    return lines[:-1]


def _fits(lines: list[str]) -> bool:
    return max(map(_width, lines)) <= WIDTH


def _lines(table: Table, is_brief: bool) -> list[str]:
    def text(entry: Entry) -> str:
        return one_line((is_brief and entry.brief) or entry.text) + ("*" if entry.is_bold else " ")

    rows = [list(map(text, row)) for row in table.body + table.footer]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    # A name in the header is broken into lines, so that it does not widen its column.
    names = [_broken(one_line(name) + " ", width) for name, width in zip(table.header, widths, strict=True)]
    header = [list(line) for line in zip_longest(*(name[::-1] for name in names), fillvalue="")][::-1]
    widths = [max(width, *map(_width, name)) for name, width in zip(names, widths, strict=True)]

    def aligned(row: list[str]) -> str:
        first, *others = (
            (cell, " " * (width - _width(cell))) for cell, width in zip(row, widths, strict=True)
        )
        return " ".join(["".join(first), *(gap + cell for cell, gap in others)]).rstrip()

    lines = list(map(aligned, header + rows))
    if table.footer:
        lines.insert(-len(table.footer), "-" * max(map(_width, lines)))
    return lines


def _broken(name: str, width: int) -> list[str]:
    pieces = re.findall(r"[^_ ]*[_ ]", name)
    width, lines = max(width, *map(_width, pieces)), [""]
    for piece in pieces:
        lines[-1:] = [lines[-1] + piece] if _width(lines[-1] + piece) <= width else [lines[-1], piece]
    return lines


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(sign) in "WF") for sign in text)
