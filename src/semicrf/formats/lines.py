"""A file or standard input as text, read as it is needed."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from itertools import chain
from pathlib import Path

from semicrf.errors import InputError

Line = tuple[int, str]
Name = str | os.PathLike[str]
STDIN = "-"
LONGEST_LINE = 50_000_000
MOST_COLUMNS = 20_000
DEEPEST = 100

_CHUNK, _HEAD_LINES = 2**17, 200
# What `surrogateescape` makes of bytes that are not UTF-8, and the NULs of UTF-16 or a binary file.
_NOT_TEXT = re.compile("[\udc80-\udcff\0]")


def name_of(path: Name) -> str:
    return "<stdin>" if path == STDIN else os.fspath(path)


def suffix_of(path: Name) -> str:
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix


def split_lines(text: str) -> list[str]:
    """At the three kinds of line end, and not at the other characters that `str.splitlines` takes for one."""
    return (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).split("\n")


def line_ends(text: str, start: int = 0, end: int | None = None) -> int:
    returns = text.count("\r", start, end)
    return text.count("\n", start, end) + (returns and returns - text.count("\r\n", start, end))


def _chunks(path: Name, encoding: str) -> Iterator[str]:
    name, line = name_of(path), 1
    not_text = f"this is not {encoding.upper()} text. Name its encoding with --encoding, or save the file as UTF-8."
    try:
        with ExitStack() as stack:
            raw = stack.enter_context(open(0 if path == STDIN else Path(path), "rb", closefd=path != STDIN))
            if raw.peek(4).startswith(b"PK\3\4"):
                raise InputError(f"{name}: this is a zip archive or a workbook. Unpack it, or save the sheet as CSV.")
            unpacked = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
            file = stack.enter_context(io.TextIOWrapper(unpacked, encoding, "surrogateescape", newline=""))
            read = file.readline if raw.isatty() else file.read
            while chunk := read(_CHUNK):
                if chunk[-1] == "\r":  # keep it with its \n
                    chunk += read(1)
                if (not chunk.isascii() or "\0" in chunk) and (fault := _NOT_TEXT.search(chunk)):
                    raise InputError(f"{name}:{line + line_ends(chunk, 0, fault.start())}: {not_text}")
                line += line_ends(chunk)
                yield chunk
    except UnicodeError:
        raise InputError(f"{name}: {not_text}") from None
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Common ones are utf-8, utf-16 and cp1252.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name}: cannot be read: {getattr(error, 'strerror', None) or error}.") from None


class TextFile:
    """Its `head`, to recognise it by, is read at once. The whole can be gone through once."""

    def __init__(self, path: Name, encoding: str = "utf-8") -> None:
        self.name, self.suffix = name_of(path), suffix_of(path)
        rest = _chunks(path, encoding)
        self.head = next(rest, "").removeprefix("\ufeff")
        self.chunks: Iterator[str] = chain([self.head], rest)

    @cached_property
    def head_lines(self) -> list[str]:
        lines = split_lines(self.head)
        return lines[: min(len(lines) - (len(self.head) >= _CHUNK - 1 and len(lines) > 1), _HEAD_LINES)]

    def whole(self) -> str:
        chunks, size = [], 0
        for chunk in self.chunks:
            chunks.append(chunk)
            if (size := size + len(chunk)) > LONGEST_LINE:
                raise InputError(f"{self.name}: the document is over the limit of {LONGEST_LINE:,} characters.")
        return "".join(chunks)

    def _whole_lines(self) -> Iterator[str]:
        """Pieces that end where a line does."""
        unfinished: list[str] = []
        size, line = 0, 1
        for chunk in self.chunks:
            end = max(chunk.rfind("\n"), chunk.rfind("\r")) + 1
            if size + len(chunk) > LONGEST_LINE and size + len(split_lines(chunk)[0]) > LONGEST_LINE:
                raise InputError(f"{self.name}:{line}: the line is over the limit of {LONGEST_LINE:,} characters.")
            if end:
                yield "".join([*unfinished, chunk[:end]])
                unfinished, size, line = [], 0, line + line_ends(chunk)
            unfinished.append(chunk[end:])
            size += len(chunk) - end
        if size:
            yield "".join(unfinished) + "\n"

    def blocks(self) -> Iterator[list[str]]:
        """Lines without their ends, many at a time."""
        return (split_lines(piece)[:-1] for piece in self._whole_lines())

    def all_lines(self) -> list[str]:
        """Equal lines are one string, since most lines of a corpus are repeats."""
        first = dict[str, str]().setdefault
        return list(chain.from_iterable(map(first, block, block) for block in self.blocks()))

    def lines(self) -> Iterator[Line]:
        return enumerate(chain.from_iterable(self.blocks()), 1)

    def lines_with_ends(self) -> Iterator[str]:
        return chain.from_iterable(io.StringIO(piece, newline="") for piece in self._whole_lines())


def numbered_lines(path: Name) -> Iterator[Line]:
    """The lines of a UTF-8 file without their ends, counted from 1."""
    return TextFile(path).lines()
