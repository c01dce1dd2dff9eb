"""Clues from a person's own Python functions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from semicrf.errors import InputError
from semicrf.knowledge.clues import NO_CLUES, SEGMENT_TOKENS, Clues, Numbering
from semicrf.knowledge.names import Bytes, Names, joined
from semicrf.knowledge.packed import flat_features
from semicrf.lattice.arrays import Floats, Ints

Features = Mapping[str, Any] | Iterable[str]
TokenFeatures = Callable[[Sequence[str], int], Features]
SegmentFeatures = Callable[[Sequence[str], int, int], Features]

_CELLS_AT_ONCE = 1000  # so that their dicts stay in the processor's cache


def _pairs(features: Any) -> Iterator[tuple[str, float]]:
    if isinstance(features, str) or not isinstance(features, Iterable):
        raise InputError(f"Expected features as a dict or a list of names, not {features!r:.80}.")
    for name, value in features.items() if isinstance(features, Mapping) else dict.fromkeys(features, 1).items():
        if isinstance(value, str):
            yield f"{name}={value}", 1
        elif isinstance(value, Real | np.bool_):
            yield str(name), float(value)
        elif value is not None:
            yield from ((f"{name}.{inner}", number) for inner, number in _pairs(value))


def _one_by_one(features: list[Any]) -> tuple[Bytes, Ints, Floats]:
    found = [list(_pairs(own)) for own in features]
    names, values = [name for own in found for name, _ in own], [value for own in found for _, value in own]
    return joined(names), np.arange(len(found)).repeat(list(map(len, found))), np.array(values, float)


def clues_of(features: Iterable[Features], known: Numbering | None = None) -> Clues:
    """The features of each cell: names, or a dict from names to numbers, strings, None, or more of the same.

    It is faster given the names that are `known`. Any other then has -1 as its `which`.
    """
    remaining = iter(features)
    found: list[tuple[Bytes, Ints, Floats]] = []
    while some := list(islice(remaining, _CELLS_AT_ONCE)):
        text, cells, values = flat_features(some) or _one_by_one(some)
        if len(values) and not abs(values).max() < 1e30:
            wrong = int((abs(values) < 1e30).argmin())
            name = text.tobytes().split(b"\0")[wrong].decode(errors="surrogatepass")
            raise InputError(f"The feature {name!r} is {values[wrong]}; expected a finite number.")
        found.append((text, cells + len(found) * _CELLS_AT_ONCE, values.astype(np.float32)))
    if not found:
        return NO_CLUES
    text, cells, values = found[0] if len(found) == 1 else map(np.concatenate, zip(*found, strict=True))
    if known is not None:
        return Clues(known.names, cells, Names(text, len(cells)).found_in(known.table), values)
    (names, which), kept = Names(text, len(cells)).distinct(), values != 0
    return Clues(names, cells[kept], which[kept], values[kept])


def token_clues(function: TokenFeatures, rows: list[list[str]]) -> Clues:
    return clues_of(function(row, at) for row in rows for at in range(len(row)))


def segment_clues(function: SegmentFeatures, rows: list[list[str]]) -> Clues:
    starts = enumerate((row, start) for row in rows for start in range(len(row)))
    segments = [
        (token * SEGMENT_TOKENS + k, row, start, start + k + 1)
        for token, (row, start) in starts
        for k in range(min(SEGMENT_TOKENS, len(row) - start))
    ]
    clues = clues_of(function(*segment[1:]) for segment in segments)
    return clues._replace(cells=np.array([segment[0] for segment in segments], np.int64)[clues.cells])
