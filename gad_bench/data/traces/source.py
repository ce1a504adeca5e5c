"""A trace file as a stream of text: plain, gzip or zip, from a path or standard input."""

import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, TextIO

from gad_bench.core.errors import InputError
from gad_bench.data.locate import user_path

STDIN = "-"
MAX_LINE = 2**27


def display_name(path: str | Path) -> Path:
    return Path("standard input" if str(path) == STDIN else path)


@contextmanager
def open_text(path: str | Path) -> Iterator[TextIO]:
    """Damaged or undecodable bytes, wherever they come up, leave the block as an `InputError`."""
    name = display_name(path)
    try:
        with ExitStack() as stack:
            stream: Any = sys.stdin.buffer if str(path) == STDIN else stack.enter_context(_open(path))
            magic = stream.peek(4)
            if magic.startswith(b"\x1f\x8b"):
                stream = stack.enter_context(gzip.open(stream))
            elif magic.startswith(b"PK\x03\x04"):
                stream = stack.enter_context(_only_member(name, stream))
            text = io.TextIOWrapper(stream, encoding="utf-8-sig")
            stack.callback(text.detach)  # standard input is not ours to close
            yield text
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise InputError(f"{name} is a damaged or incomplete archive ({error}). Copy it again.") from error


def read_line(name: Path, text: TextIO) -> str:
    line = text.readline(MAX_LINE)
    if len(line) == MAX_LINE:
        raise InputError(f"{name} has a line of over {MAX_LINE >> 20} MB. Write one row for each call.")
    return line


def _open(path: str | Path) -> io.BufferedReader:
    try:
        return user_path(path).open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give the path of one log file.") from error


def _only_member(name: Path, stream: io.BufferedReader) -> Any:
    if not stream.seekable():
        raise InputError(
            f"A zip archive cannot be read from a pipe ({name}). Give its path, or use unzip -p."
        )
    try:
        archive = zipfile.ZipFile(stream)
        # macOS adds a hidden twin of every file.
        files = [n for n in archive.namelist() if n[-1:] != "/" and PurePosixPath(n).name[:1] != "."]
        if len(files) == 1:
            return archive.open(files[0])
    except (RuntimeError, OSError, ValueError) as error:  # a password, an unknown method or a bad offset
        raise InputError(f"Cannot unpack {name} ({error}). Unpack it, and give the file.") from error
    raise InputError(
        f"{name} holds {len(files)} files ({', '.join(files[:5])}), not one. Unpack it, and give the log."
    )
