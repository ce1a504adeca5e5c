"""A table as Markdown, LaTeX, terminal text or part of a page. In each, a user's text stays text."""

import re

from gad_bench.core.text import printable


def one_line(text: str) -> str:
    return text if text.isprintable() else printable(re.sub(r"\s", " ", text))
