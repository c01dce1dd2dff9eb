"""Reads flat features out of MessagePack, into which msgspec turns Python's dicts far faster than Python walks them."""

from typing import Any

import msgspec
import numpy as np

from semicrf.compiled.decorators import kernel, step
from semicrf.knowledge.names import Bytes
from semicrf.lattice.arrays import Floats, Ints

_MAP, _LIST, _STRING, _NUMBER, _NONE, _OTHER = range(6)
_EQUALS = ord("=")
_encode = msgspec.msgpack.Encoder(decimal_format="number").encode


@step
def _big_endian(content: Bytes, at: int, size: int) -> int:
    value = 0
    for place in range(at, at + size):
        value = value << 8 | content[place]
    return value


@step
def _header(content: Bytes, at: int) -> tuple[int, int, float, int]:
    """Of the value at that byte: its kind, its size if it has one, its number if it is one, and the next byte."""
    first: Any = np.int64(content[at])
    if 0x80 <= first < 0xC0:
        kind = _STRING if first >= 0xA0 else _LIST if first >= 0x90 else _MAP
        return kind, first & (31 if kind == _STRING else 15), 1.0, at + 1
    if first < 0x80 or first >= 0xE0 or 0xC2 <= first <= 0xC3:  # a small integer, false or true
        return _NUMBER, 0, float(first if first < 0x80 else first - (0x100 if first >= 0xE0 else 0xC2)), at + 1
    if first >= 0xD9:
        size = 1 << (first - 0xD9) if first <= 0xDB else 2 << (first & 1)
        kind = _STRING if first <= 0xDB else _LIST if first <= 0xDD else _MAP
        return kind, _big_endian(content, at + 1, size), 1.0, at + 1 + size
    if not 0xCB <= first <= 0xD3:
        return _NONE if first == 0xC0 else _OTHER, 0, 0.0, at + 1
    size = 1 << (first & 3)
    bits, spare = _big_endian(content, at + 1, size), 64 - 8 * size
    whole = float(bits << spare >> spare) if first >= 0xD0 else float(np.uint64(bits))
    return _NUMBER, 0, np.int64(bits).view(np.float64) if first == 0xCB else whole, at + 1 + size


@step
def _copy(content: Bytes, at: int, size: int, names: Bytes, end: int) -> bool:
    """Returns whether the string is free of NUL."""
    clean = True
    for place in range(size):
        names[np.uint64(end + place)] = content[np.uint64(at + place)]
        clean &= content[np.uint64(at + place)] != 0
    return clean


@kernel
def _read(content: Bytes, names: Bytes, cells: Ints, values: Floats) -> tuple[int, int]:
    """Returns how many features and how many bytes of names there are; or -1, if the features are not flat."""
    _, total, _, at = _header(content, 0)
    count = end = 0
    for cell in range(total):
        holder, features, _, at = _header(content, at)
        if holder > _LIST:
            return -1, -1
        for _ in range(features):
            kind, size, value, at = _header(content, at)
            if kind != _STRING or not _copy(content, at, size, names, end):
                return -1, -1
            at, end = at + size, end + size
            if holder == _MAP:
                kind, size, value, at = _header(content, at)
                if not _STRING <= kind <= _NONE or not _copy(content, at, size, names, end + 1):
                    return -1, -1
                names[end], at, end = _EQUALS, at + size, end + size + (kind == _STRING)
            names[end], cells[count], values[count] = 0, cell, value
            count, end = count + 1, end + 1
    return count, end


def flat_features(features: list[Any]) -> tuple[Bytes, Ints, Floats] | None:
    """Their names, each ended by a NUL, and each one's index in the list and its value.

    None, unless each is a list of names, or a dict from names to strings, numbers and None, of Python's own types.
    """
    try:
        content = np.frombuffer(_encode(features), np.uint8)
    except (TypeError, ValueError, OverflowError, RecursionError):
        return None
    names, cells, values = np.empty(len(content), np.uint8), np.empty(len(content), np.int64), np.empty(len(content))
    count, end = _read(content, names, cells, values)
    return None if count < 0 else (names[:end], cells[:count], values[:count])
