"""A trace file as a stream: plain, gzip or zip, from a path or standard input."""

import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, Any

from gad_bench.core.errors import InputError
from gad_bench.data.locate import user_path

STDIN = "-"
BLOCK_BYTES = 2**23
MAX_LINE = 2**27


class Source:
    """Gives lines of text, and then the rest in blocks of whole lines, which are left undecoded for speed."""

    def __init__(self, name: Path, stream: IO[bytes]) -> None:
        self.name, self._stream = name, stream
        self._blocks = self._read_blocks()
        self._unread: deque[bytes] = deque()

    def lines(self) -> Iterator[str]:
        while True:
            self._unread = self._unread or deque(next(self._blocks, b"").splitlines(keepends=True))
            if not self._unread:
                return
            yield decoded(self._unread.popleft())

    def blocks(self) -> Iterator[bytes]:
        return filter(None, chain([b"".join(self._unread)], self._blocks))

    def _read_blocks(self) -> Iterator[bytes]:
        pieces: list[bytes] = []
        while data := self._stream.read(BLOCK_BYTES):
            # A carriage return that comes last may be half of a line end.
            if end := data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1:
                yield b"".join([*pieces, memoryview(data)[:end]])
                pieces = []
            pieces.append(data[end:])
            if len(pieces) * BLOCK_BYTES > MAX_LINE:
                raise InputError(
                    f"{self.name} has a line of over {MAX_LINE >> 20} MB. Write one row for each call."
                )
        yield b"".join(pieces)


def decoded(data: bytes) -> str:
    return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")


def display_name(path: str | Path) -> Path:
    return Path("standard input" if str(path) == STDIN else path)


@contextmanager
def open_source(path: str | Path) -> Iterator[Source]:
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
            yield Source(name, stream)
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise InputError(f"{name} is a damaged or incomplete archive ({error}). Copy it again.") from error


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
