"""Finds the fields of a record, under the names that the various tools give them."""

from collections.abc import Sequence
from types import UnionType
from typing import Any

from semicrf.errors import InputError
from semicrf.formats.standoff import Annotation
from semicrf.spans import Source

Record = dict[str, Any]

_STARTS = ("start", "start_offset", "begin", "start_char")
_ENDS = ("end", "end_offset", "end_char")
_LABELS = ("label", "labels", "type", "entity", "entity_group", "tag", "category")


def is_strings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def find_key(record: Record, asked: str | int | None, usual: Sequence[str], kind: type | UnionType) -> str | None:
    """The key that was asked for, or else the first usual one, in any letter case, whose value is of that kind."""
    names = usual if asked is None else (str(asked),)
    if names[0] in record and isinstance(record[names[0]], kind):
        return names[0]
    folded = {key.strip().casefold(): key for key, value in record.items() if isinstance(value, kind)}
    return next((folded[name.casefold()] for name in names if name.casefold() in folded), None)


def _offset(value: Any) -> int | None:
    """A whole number, even if it was saved as 12.0 or "12"."""
    whole, _, rest = str(value).strip().partition(".")
    return int(whole) if whole.removeprefix("-").isdecimal() and len(whole) < 19 and not rest.strip("0") else None


def annotations_of(item: Any, source: Source, characters: bool = False) -> list[Annotation]:
    """One for each label of a span, which is `[start, end, label]` or an object with those."""
    start = end = labels = quote = None
    if isinstance(item, list) and len(item) >= 3:
        start, end, labels = item[:3]
    elif isinstance(item, dict):
        names = (("start_char",), ("end_char",)) if characters and "start_char" in item else (_STARTS, _ENDS)
        keys = [find_key(item, None, usual, object) for usual in (*names, _LABELS, ("text",))]
        start, end, labels, quote = (item[key] if key else None for key in keys)
    start, end, labels = _offset(start), _offset(end), labels if isinstance(labels, list) else [labels]
    if start is None or end is None or not labels or not all(type(x) in (str, int) and str(x).strip() for x in labels):
        raise InputError(f"{source}: expected a span with a start, an end and a label, but found {item!s:.200}.")
    return [Annotation(((start, end),), str(x).strip(), quote if isinstance(quote, str) else None) for x in labels]
