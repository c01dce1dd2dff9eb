"""Clues from a person's own Python functions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from semicrf.errors import InputError
from semicrf.knowledge.clues import SEGMENT_TOKENS, Clues
from semicrf.knowledge.columns import distinct

Features = Mapping[str, Any] | Iterable[str]
TokenFeatures = Callable[[Sequence[str], int], Features]
SegmentFeatures = Callable[[Sequence[str], int, int], Features]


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


def clues_of(features: Iterable[Features], cells: Iterable[int]) -> Clues:
    """The features of each cell: names, or a dict from names to numbers, strings, None, or more of the same."""
    found = [list(_pairs(own)) for own in features]
    pairs = list(chain.from_iterable(found))
    (names, which), values = distinct([name for name, _ in pairs]), np.array([value for _, value in pairs], float)
    if len(wrong := np.flatnonzero(~(abs(values) < 1e30))):
        raise InputError(f"The feature {pairs[wrong[0]][0]!r} is {values[wrong[0]]}; expected a finite number.")
    repeated, kept = np.fromiter(cells, np.int64).repeat(list(map(len, found))), values != 0
    return Clues(names, repeated[kept], which[kept], values[kept].astype(np.float32))


def token_clues(function: TokenFeatures, rows: list[list[str]]) -> Clues:
    return clues_of((function(row, at) for row in rows for at in range(len(row))), range(sum(map(len, rows))))


def segment_clues(function: SegmentFeatures, rows: list[list[str]]) -> Clues:
    starts = enumerate((row, start) for row in rows for start in range(len(row)))
    segments = [
        (token * SEGMENT_TOKENS + k, row, start, start + k + 1)
        for token, (row, start) in starts
        for k in range(min(SEGMENT_TOKENS, len(row) - start))
    ]
    return clues_of((function(*segment[1:]) for segment in segments), (segment[0] for segment in segments))
