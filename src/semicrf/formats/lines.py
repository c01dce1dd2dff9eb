"""A file or standard input as numbered lines of text."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from semicrf.errors import InputError

Line = tuple[int, str]
STDIN = "-"
LONGEST_LINE = 50_000_000

# What `surrogateescape` makes of bytes that are not UTF-8, and the NULs of UTF-16 or a binary file.
_NOT_TEXT = re.compile("[\udc80-\udcff\0]")


def name_of(path: str | os.PathLike[str]) -> str:
    return "<stdin>" if path == STDIN else os.fspath(path)


def numbered_lines(path: str | os.PathLike[str]) -> Iterator[Line]:
    """Lines without their line ends, counted from 1, read as they are needed."""
    name = name_of(path)
    try:
        source = 0 if path == STDIN else Path(path)
        with open(source, encoding="utf-8-sig", errors="surrogateescape", closefd=path != STDIN) as file:
            for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE + 1), ""), 1):
                line = line.removesuffix("\n")
                if len(line) > LONGEST_LINE:
                    raise InputError(f"{name}:{number}: the line is over the limit of {LONGEST_LINE:,} characters.")
                if (not line.isascii() or "\0" in line) and _NOT_TEXT.search(line):
                    raise InputError(f"{name}:{number}: this is not UTF-8 text. Save the file in the UTF-8 encoding.")
                yield number, line
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}.") from None
