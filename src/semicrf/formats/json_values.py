"""Reads the records of JSON and JSON Lines one at a time, and writes them with every value as it was."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import msgspec

from semicrf.errors import InputError
from semicrf.formats.lines import DEEPEST, LONGEST_LINE, TextFile, line_ends
from semicrf.spans import Source, Span

_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_LIST_OF_RECORDS = re.compile(r"\s*\[\s*\{")
_LIST_OF_LISTS = re.compile(r'\s*\[\s*\[\s*(\[|"(?:[^"\\]|\\.)*+"\s*,\s*\{)')


def _exactly(number: str) -> float | Decimal:
    return near if repr(near := float(number)) == number else Decimal(number)


class _NotFinite(float):
    """msgspec would write such a float as null. It refuses a subclass, which is then written as it was read."""


_decoder = json.JSONDecoder(parse_float=_exactly, parse_constant=_NotFinite)
decode = _decoder.decode
_encode = msgspec.json.Encoder(decimal_format="number").encode


def _part_by_part(value: Any) -> str:
    """Slowly, but with lone surrogates and NaN."""
    if isinstance(value, Span):
        value = msgspec.to_builtins(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_part_by_part(str(key))}: {_part_by_part(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_part_by_part, value))}]"
    return str(value) if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)


def to_json(value: Any) -> str:
    """One line. A `Span` is an object with its fields."""
    try:
        line = msgspec.json.format(_encode(value), indent=0).decode()
    except (TypeError, ValueError):
        line = _part_by_part(value)
    if not line.isascii():  # JSON allows these three as they are, but many readers of lines end one there
        line = line.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")
    return line


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST + 1):
        inner = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        if not (level := [item for items in inner for item in items]):
            return False
    return True


class _Cursor:
    """A place in a file, of which only the current record is held."""

    def __init__(self, file: TextFile) -> None:
        self.file, self.text, self.at, self.line = file, "", 0, 1

    def _read_on(self) -> bool:
        """Double what is held, so that a long record is not parsed too often. False at the end of the file."""
        chunks, size = [self.text[self.at :]], 0
        for chunk in self.file.chunks:
            chunks.append(chunk)
            if (size := size + len(chunk)) > min(len(chunks[0]), LONGEST_LINE - len(chunks[0])):
                break
        self.text, self.at = "".join(chunks), 0
        return size > 0

    def move_to(self, end: int) -> None:
        self.line += line_ends(self.text, self.at, end)
        self.at = end

    def peek(self) -> str:
        """The next character after white space, or nothing at the end."""
        while True:
            self.move_to(_SPACE.match(self.text, self.at).end())  # type: ignore[union-attr]
            if self.at < len(self.text) or not self._read_on():
                return self.text[self.at : self.at + 1]

    def fault(self, problem: str) -> InputError:
        return InputError(f"{self.file.name}:{self.line}: {problem}")

    def value(self) -> tuple[Source, Any]:
        deep = f"the record is nested over the limit of {DEEPEST} deep."
        long = f"the record is over the limit of {LONGEST_LINE:,} characters."
        while True:
            try:
                value, end = _decoder.raw_decode(self.text, self.at)
                break
            except json.JSONDecodeError as error:
                # No string or number holds a line end, so a fault before one is not for want of more text.
                below, certain = line_ends(self.text, self.at, error.pos), self.text.find("\n", error.pos) >= 0
                if not certain and len(self.text) - self.at > LONGEST_LINE:
                    raise self.fault(long) from None
                if certain or not self._read_on():
                    where = f" at line {self.line + below}" * bool(below)
                    problem = f"this is not one whole JSON value ({error.msg.removesuffix(' at')}{where})."
                    raise self.fault(problem) from None
            except RecursionError:
                raise self.fault(deep) from None
            except (ValueError, ArithmeticError):
                raise self.fault("a number here has thousands of digits, which is over the limit.") from None
        if end - self.at > LONGEST_LINE:
            raise self.fault(long)
        if self.text.count("[", self.at, end) + self.text.count("{", self.at, end) > DEEPEST and _too_deep(value):
            raise self.fault(deep)
        source = Source(self.file.name, self.line)
        self.move_to(end)
        return source, value


def json_values(file: TextFile) -> Iterator[tuple[Source, Any]]:
    """Each value of JSON Lines, or each item of a JSON list, with the line on which it starts."""
    cursor = _Cursor(file)
    listed = file.suffix == ".json" or _LIST_OF_RECORDS.match(file.head) or _LIST_OF_LISTS.match(file.head)
    while first := cursor.peek():
        if first != "[" or not listed:
            yield cursor.value()
            continue
        cursor.at += 1
        while cursor.peek() != "]":
            yield cursor.value()
            if cursor.peek() not in (",", "]"):
                raise cursor.fault("expected a comma, or the ] that ends the list. Is the file cut off?")
            cursor.at += cursor.peek() == ","
        cursor.at += 1
