"""A table of text, as Markdown, LaTeX and plain columns."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from gad_bench.core.text import printable

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "†": r"\dag{}"}
_LATEX |= {"[": "{[}", "]": "{]}", "*": "{*}", "\n": " "} | {sign: "\\" + sign for sign in "&%$#_{}"}


class Entry(NamedTuple):
    text: str
    is_best: bool = False


@dataclass
class Table:
    title: str
    header: list[str]
    body: list[list[Entry]]
    footer: list[list[Entry]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def markdown(self) -> str:
        def line(entries: list[Entry]) -> str:
            cells = (f"**{_markdown(text)}**" if is_best else _markdown(text) for text, is_best in entries)
            return f"| {' | '.join(cells)} |"

        rule = "|---|" + "--:|" * (len(self.header) - 1)
        lines = [line(self._head), rule, *map(line, self.body + self.footer)]
        return (
            "\n\n".join([f"### {_markdown(self.title)}", "\n".join(lines), *map(_markdown, self.notes)])
            + "\n"
        )

    def latex(self) -> str:
        def line(entries: list[Entry]) -> str:
            cells = (rf"\textbf{{{_latex(text)}}}" if is_best else _latex(text) for text, is_best in entries)
            return " & ".join(cells) + r" \\"

        lines = [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{_latex(' '.join([self.title + '.', *self.notes]))}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}",
            *(r"\toprule", line(self._head), r"\midrule", *map(line, self.body)),
            *([r"\midrule", *map(line, self.footer)] if self.footer else []),
            *(r"\bottomrule", r"\end{tabular}}", r"\end{table*}"),
        ]
        return "\n".join(lines) + "\n"

    def plain(self) -> str:
        """For a terminal, turned on its side if that is narrower. A star marks the best."""
        rows = [
            [text + ("*" if is_best else " ") for text, is_best in row]
            for row in [self._head, *self.body, *self.footer]
        ]
        turned = [list(column) for column in zip(*rows, strict=True)]
        turned[0][0] = ""
        text = min(_aligned(rows), _aligned(turned), key=lambda lines: len(lines[0]))
        return printable("\n".join([self.title, *text, *self.notes]))

    @property
    def _head(self) -> list[Entry]:
        return [Entry(name) for name in self.header]


def _aligned(rows: list[list[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]).rstrip() for row in rows]


def _markdown(text: str) -> str:
    # An underscore inside a word is plain text already, and names stay readable without a backslash.
    return re.sub(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text).replace("\n", " ")


def _latex(text: str) -> str:
    return "".join(_LATEX.get(sign, sign) for sign in text)
