"""Streams what is to be tagged: lines of text, lines of tokens, a column file, or JSON Lines."""

import json
import os
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path
from typing import Any

from semicrf.errors import InputError
from semicrf.formats.columns import parse_columns
from semicrf.formats.layout import at_blanks, find_layout, is_blank
from semicrf.formats.lines import Line, name_of, numbered_lines
from semicrf.spans import Sentence, Source

_LINES_TO_TELL_THE_FORMAT, _LINES_TO_TELL_THE_LAYOUT = 50, 25_000
_COLUMN_SUFFIXES = {".conll", ".iob", ".iob2", ".bio"}
_WRITTEN_ANEW = ("text", "tokens", "spans")


class InputFormat(StrEnum):
    TEXT = "text"
    TOKENS = "tokens"
    CONLL = "conll"
    JSONL = "jsonl"


def _has_tags(head: list[Line]) -> bool:
    """Whether the lines are rows with tags, and not text that happens to look a little like them."""
    layout = find_layout(head)
    if layout is None or not layout.prefixed:
        return False
    try:
        sentences = list(parse_columns(head, layout, ""))
    except InputError:
        return False
    outside = sum(map(len, sentences)) - sum(span.end - span.start for s in sentences for span in s.spans)
    return outside > 0 or any(field.startswith(("B-", "I-")) for _, line in head for field in at_blanks(line)[1:])


def _recognise(suffix: str, head: list[Line]) -> InputFormat:
    first = next((line.lstrip() for _, line in head if not is_blank(line)), "")
    if suffix in (".jsonl", ".ndjson") or (first.startswith('{"') and first.rstrip().endswith("}")):
        return InputFormat.JSONL
    return InputFormat.CONLL if suffix in _COLUMN_SUFFIXES or _has_tags(head) else InputFormat.TEXT


def _is_tokens(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(token, str) for token in value)


def _record(line: str, source: Source) -> Sentence:
    """A sentence with no tokens, if they are still to be split from its text."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: this is not one whole JSON value ({getattr(error, 'msg', error)}).") from None
    if isinstance(record, str) or _is_tokens(record):
        record = {"text" if isinstance(record, str) else "tokens": record}
    fields = record if isinstance(record, dict) else {}
    text = fields.pop("text") if isinstance(fields.get("text"), str) else None
    tokens = fields.pop("tokens") if _is_tokens(fields.get("tokens")) else None
    if text is None and tokens is None:
        raise InputError(f'{source}: expected an object with a string "text", or with a list of strings "tokens".')
    for name in _WRITTEN_ANEW:
        if name in fields:
            kept = f"input_{name}"
            while kept in fields:
                kept = f"input_{kept}"
            fields[kept] = fields.pop(name)
    sentence = Sentence(tokens or [], (), text, source=source, meta=fields)
    try:
        _ = sentence.offsets
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return sentence


def _parse(lines: Iterable[Line], kind: InputFormat, name: str) -> Iterator[str | Sentence]:
    if kind is InputFormat.CONLL:
        head = list(islice(lines, _LINES_TO_TELL_THE_LAYOUT))
        if layout := find_layout(head):
            yield from parse_columns(chain(head, lines), layout, name)
        return
    for number, line in lines:
        if kind is InputFormat.TEXT:
            yield line
        elif kind is InputFormat.TOKENS:
            yield Sentence(at_blanks(line), (), line)
        elif not is_blank(line):
            yield _record(line, Source(name, number))


def stream_inputs(path: str | os.PathLike[str], kind: InputFormat | None = None) -> Iterator[str | Sentence]:
    """One input for each line or, in a column file, each sentence. Without `kind`, the format is recognised."""
    lines = numbered_lines(path)
    if kind is None:
        head = list(islice(lines, _LINES_TO_TELL_THE_FORMAT))
        kind, lines = _recognise(Path(path).suffix.lower(), head), chain(head, lines)
    return _parse(lines, kind, name_of(path))
