"""Checks a caller's arrays and lays them out as the kernels' parts."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from semicrf.compiled.lanes import padded
from semicrf.errors import InputError
from semicrf.lattice.arrays import ROLES, Floats, Ints, Parts, pad_labels
from semicrf.lattice.copying import LARGEST_SCORE, copy_scores
from semicrf.lattice.shapes import ARRAYS, real, row_lengths, sizes_of

MaxLength = int | Sequence[int | None] | NDArray[np.integer[Any]] | None

_UNCAPPED = np.iinfo(np.int64).max
_INTEGERS = (int, np.integer)
# A cap widens L. One from this size up that no row can reach does not, so that it costs nothing.
NOMINAL_CAP = 1024


def _checked(
    name: str,
    array: Floats,
    dtype: type = np.float64,
    tokens: Ints | None = None,
    *,
    by_length: bool = False,
    copies: int = 1,
) -> Floats:
    """Padded scores, `[cell, copy, label]`. Given each row's `tokens`, cells past its end may hold anything."""
    labels = array.shape[-1]
    scores: Floats = np.empty((array.size // labels, copies, padded(labels)), dtype)
    if copy_scores(array.ravel().reshape(-1, labels), scores):
        return scores
    array = array.copy()
    if tokens is not None:
        array[_past_the_end(array, tokens, by_length)] = 0
    if len(wrong := np.argwhere(~(array <= np.float64(LARGEST_SCORE)))):
        cell = tuple(wrong[0].tolist())
        raise InputError(f"{name}{list(cell)} is {array[cell]}; expected a finite score, or -inf to forbid.")
    return _checked(name, array, dtype, copies=copies)


def _past_the_end(array: Floats, tokens: Ints, by_length: bool) -> NDArray[np.bool_]:
    """`[batch, start]`, or `by_length` `[batch, start, length - 1]`: the segments that do not fit in their row."""
    left = tokens[:, None] - np.arange(array.shape[1])
    return np.less_equal(left[..., None], np.arange(array.shape[2])) if by_length else left <= 0


def _transitions(given: Floats, tokens: Ints) -> Floats:
    labels = given.shape[-1]
    if given.ndim == 2:
        return _checked("transitions", given).reshape(1, 1, labels, -1)
    unused = _past_the_end(given, tokens, given.ndim == 5)
    unused[:, :1] = True  # the first segment takes a start score in place of a transition
    moves = _checked("transitions", np.where(unused[..., None, None], 0, given))
    return moves.reshape(math.prod(given.shape[:2]), given.shape[2] if given.ndim == 5 else 1, labels, padded(labels))


def caps_of(max_length: MaxLength, labels: int, most: int | None) -> tuple[int, ...]:
    """Each label's cap, which is no more than `most`."""
    given: Any = max_length.tolist() if isinstance(max_length, np.ndarray) else max_length
    if given is None:
        return (most or _UNCAPPED,) * labels
    listed = given if isinstance(given, Sequence) else [given] * labels
    caps = tuple([_UNCAPPED if cap is None else int(cap) if isinstance(cap, _INTEGERS) else 0 for cap in listed])
    if len(caps) != labels or min(caps) < 1:
        raise InputError(
            f"max_length is {max_length!r}; expected a positive integer or None, or one for each of {labels} labels."
        )
    return tuple([min(cap, most) for cap in caps]) if most else caps


def longest_whole(caps: tuple[int, ...], scored: int, n: int) -> int:
    """L, for rows of `n` tokens. `scored` is the L of the caller's arrays."""
    return max(1, scored, *[cap for cap in set(caps) if cap < max(n, NOMINAL_CAP)])


@lru_cache(maxsize=16)
def length_limits(caps: tuple[int, ...], longest: int) -> Floats:
    """The length part with no scores but the caps."""
    return pad_labels(np.where(np.arange(longest + 1)[:, None] < np.array(caps, float), 0.0, -np.inf))


def _length_part(given: Floats | None, limits: Floats) -> Floats:
    if given is None:
        return limits.copy()
    length = _checked("length_scores", given)[:, 0]
    return limits + (length if len(length) == len(limits) else length.take(range(len(limits)), axis=0, mode="clip"))


def assemble(
    scores: ArrayLike | None,
    transitions: ArrayLike | None,
    token_scores: ArrayLike | None = None,
    length_scores: ArrayLike | None = None,
    start_scores: ArrayLike | None = None,
    end_scores: ArrayLike | None = None,
    *,
    lengths: ArrayLike | None = None,
    max_length: MaxLength = None,
    dtype: type = np.float64,
) -> Parts:
    """The arguments of `Lattice`, copied. Every row takes the same number of positions; `dtype` is the bulky parts'."""
    given = (scores, token_scores, length_scores, transitions, lengths, start_scores, end_scores)
    arrays = [None if values is None else real(name, values) for name, values in zip(ARRAYS, given, strict=True)]
    batch, n, scored, labels = sizes_of(*[None if array is None else array.shape for array in arrays])
    span, token, length, moves, sizes, start, end = arrays
    tokens = np.full(batch, n) if sizes is None else row_lengths(sizes, batch, n)
    n, width = int(tokens.max(initial=0)) if n is None else n, padded(labels)

    caps = caps_of(max_length, labels, scored if token is None and span is not None else None)
    if span is None:
        span = np.empty((batch * n, 0, width), dtype)
    else:
        span = _checked("scores", span, dtype, tokens, by_length=True).reshape(batch * n, scored, width)
    if token is None:
        token = np.zeros((batch * n, len(ROLES), width), dtype)
    else:
        token = _checked("token_scores", token, dtype, tokens, copies=len(ROLES) if token.ndim == 3 else 1)
    return Parts(
        token.reshape(batch * n, len(ROLES), width),
        span,
        _length_part(length, length_limits(caps, longest_whole(caps, scored, n))),
        _transitions(np.zeros((labels, labels)) if moves is None else moves, tokens),
        _checked("start_scores", np.zeros(labels) if start is None else start)[0, 0],
        _checked("end_scores", np.zeros(labels) if end is None else end)[0, 0],
        np.arange(batch) * n,
        tokens,
    )
