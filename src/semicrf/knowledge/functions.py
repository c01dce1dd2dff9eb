"""Clues from a person's own Python functions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from semicrf.errors import InputError
from semicrf.knowledge.clues import SEGMENT_TOKENS, Clues, Numbering
from semicrf.knowledge.columns import distinct
from semicrf.knowledge.names import END, Names, joined
from semicrf.lattice.arrays import Floats, Ints

Features = Mapping[str, Any] | Iterable[str]
TokenFeatures = Callable[[Sequence[str], int], Features]
SegmentFeatures = Callable[[Sequence[str], int, int], Features]
_Found = tuple[str, Ints, Floats]  # the names as one text, and each one's cell and value

_CELLS_AT_ONCE = 1000  # so that their dicts stay in the processor's cache
_DICTS_IN_A_SHAPE = 8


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


def _one_by_one(features: Iterable[Any], cells: Ints) -> _Found:
    found = [list(_pairs(own)) for own in features]
    names, values = [name for own in found for name, _ in own], [value for own in found for _, value in own]
    return joined(names), cells.repeat(list(map(len, found))), np.array(values, float)


def _column(key: Any, values: list[Any], cells: Ints) -> _Found:
    """One key's values, at once if they are all strings or all numbers."""
    with suppress(TypeError):
        text = f"{key}=" + f"{END}{key}=".join(values) + END
        if text.count(END) == len(values):
            return text, cells, np.ones(len(values))
    if set(map(type, values)) <= {bool, int, float}:
        return joined([str(key)]) * len(values), cells, np.array(values, float)
    return _one_by_one(({key: value} for value in values), cells)


def _found(features: list[Any], cells: Ints) -> Iterator[_Found]:
    """Dicts that have the same keys are read a key at a time, which spares most of the work for each feature."""
    kinds = set(map(type, features))
    if kinds <= {list, tuple} and set(map(type, names := list(chain.from_iterable(features)))) <= {str}:
        yield joined(names), cells.repeat(list(map(len, features))), np.ones(len(names))
        return
    shapes, shape_of = distinct(list(map(tuple, features))) if kinds == {dict} else ([], cells)  # type: ignore[arg-type]
    if not 0 < len(shapes) * _DICTS_IN_A_SHAPE <= len(features):
        yield _one_by_one(features, cells)
        return
    for shape, keys in zip(
        np.split(shape_of.argsort(kind="stable"), np.bincount(shape_of).cumsum()), shapes, strict=False
    ):
        values, own = (
            list(chain.from_iterable(map(dict.values, map(features.__getitem__, shape.tolist())))),
            cells[shape],
        )
        yield from (_column(key, values[column :: len(keys)], own) for column, key in enumerate(keys))


def clues_of(features: Iterable[Features], cells: Iterable[int], known: Numbering | None = None) -> Clues:
    """The features of each cell: names, or a dict from names to numbers, strings, None, or more of the same.

    It is faster given the names that are `known`, and then leaves the others out.
    """
    given, places = list(features), np.fromiter(cells, np.int64)
    found = [_one_by_one([], places[:0])]
    for first in range(0, len(given), _CELLS_AT_ONCE):
        found += _found(given[first : first + _CELLS_AT_ONCE], places[first : first + _CELLS_AT_ONCE])
    texts, *columns = zip(*found, strict=True)
    every, (places, values) = Names("".join(texts)), map(np.concatenate, columns)
    if len(wrong := np.flatnonzero(~(abs(values) < 1e30))):
        name = "".join(texts).split(END)[wrong[0]]
        raise InputError(f"The feature {name!r} is {values[wrong[0]]}; expected a finite number.")
    names, which = every.distinct() if known is None else (known.names, every.found_in(known.table))
    kept = np.flatnonzero((values != 0) & (which >= 0))
    return Clues(names, places[kept], which[kept], values[kept].astype(np.float32))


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
