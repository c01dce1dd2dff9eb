"""Checks a caller's arrays and lays them out as the kernels' parts."""

import math
from collections.abc import Iterable, Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from semicrf.compiled.lanes import padded
from semicrf.errors import InputError
from semicrf.lattice.arrays import ROLES, Floats, Ints, Parts, pad_labels
from semicrf.lattice.kernels import Segments
from semicrf.spans import Span

MaxLength = int | Sequence[int | None] | NDArray[np.integer[Any]] | None
Triple = tuple[int, int, int]
SpanRows = Sequence[Iterable[Span[int] | Triple]]
Sizes = dict[str, int]

# float64 cannot hold the sum of many scores beyond this size.
_LARGEST_SCORE = 1e290
_UNCAPPED = np.iinfo(np.int64).max
_INTEGERS = (int, np.integer)
# A cap widens L. One from this size up that no row can reach does not, so that it costs nothing.
NOMINAL_CAP = 1024


def _shaped(name: str, values: ArrayLike, sizes: Sizes, *layouts: str) -> Floats:
    """`values` as an array in one of the layouts, whose axes must agree with `sizes` and are added to it."""
    try:
        array = np.asarray(values)
        array = array if array.dtype.kind == "f" else array.astype(np.float64, casting="safe")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None
    for layout in layouts:
        axes, found = layout.split(", "), dict(sizes)
        if len(axes) == array.ndim and tuple(map(found.setdefault, axes, array.shape)) == array.shape:
            sizes.update(found)
            return array
    expected = " or ".join(
        "[" + ", ".join(f"{axis}={sizes[axis]}" if axis in sizes else axis for axis in layout.split(", ")) + "]"
        for layout in layouts
    )
    raise InputError(f"{name} has shape {array.shape}; expected {expected}.")


def _checked(
    name: str, array: Floats, dtype: type = np.float64, tokens: Ints | None = None, *, by_length: bool = False
) -> Floats:
    """A padded copy that holds only scores. Given each row's `tokens`, cells past its end may hold anything."""
    scores = pad_labels(array, dtype)
    if float(scores.max(initial=0)) <= _LARGEST_SCORE:
        return scores
    if tokens is not None:
        scores[_past_the_end(scores, tokens, by_length)] = 0
    if len(wrong := np.argwhere(~(scores <= np.float64(_LARGEST_SCORE)))):
        cell = tuple(wrong[0].tolist())
        raise InputError(f"{name}{list(cell)} is {scores[cell]}; expected a finite score, or -inf to forbid.")
    return scores


def _past_the_end(array: Floats, tokens: Ints, by_length: bool) -> NDArray[np.bool_]:
    """`[batch, start]`, or `by_length` `[batch, start, length - 1]`: the segments that do not fit in their row."""
    left = tokens[:, None] - np.arange(array.shape[1])
    return np.less_equal(left[..., None], np.arange(array.shape[2])) if by_length else left <= 0


def _transitions(given: Floats, tokens: Ints) -> Floats:
    if given.ndim == 2:
        return _checked("transitions", given)[None, None]
    unused = _past_the_end(given, tokens, given.ndim == 5)
    unused[:, :1] = True  # the first segment takes a start score in place of a transition
    moves = _checked("transitions", np.where(unused[..., None, None], 0, given))
    return moves.reshape(math.prod(given.shape[:2]), given.shape[2] if given.ndim == 5 else 1, *moves.shape[-2:])


def row_lengths(lengths: ArrayLike | None, sizes: Sizes) -> Ints:
    if lengths is None:
        if "batch" not in sizes:
            raise InputError("A lattice needs scores, token_scores or lengths, to know how long its rows are.")
        return np.full(sizes["batch"], sizes["position"])
    given, limit = _shaped("lengths", lengths, sizes, "batch"), sizes.get("position", _UNCAPPED)
    listed = given.tolist()
    for row, n in enumerate(listed):
        if not (0 <= n <= limit and n.is_integer()):
            most = sizes.get("position", "any size")
            raise InputError(f"lengths[{row}] is {n:g}; expected a whole number from 0 to {most}.")
    sizes.setdefault("position", int(max(listed, default=0)))
    return given.astype(np.int64)


def _caps(max_length: MaxLength, labels: int) -> list[int]:
    given: Any = max_length.tolist() if isinstance(max_length, np.ndarray) else max_length
    listed = given if isinstance(given, Sequence) else [given] * labels
    if len(listed) != labels or not all(cap is None or (isinstance(cap, _INTEGERS) and cap > 0) for cap in listed):
        raise InputError(
            f"max_length is {max_length!r}; expected a positive integer or None, or one for each of {labels} labels."
        )
    return [_UNCAPPED if cap is None else int(cap) for cap in listed]


def _length_part(given: Floats | None, caps: list[int], scored: int, n: int) -> Floats:
    """`scored` is the L of the caller's arrays."""
    longest = max(1, scored, *(cap for cap in set(caps) if cap < max(n, NOMINAL_CAP)))
    length = _checked("length_scores", np.zeros((1, len(caps))) if given is None else given)
    length = length.take(np.arange(longest + 1), axis=0, mode="clip")
    if len(set(caps)) == 1:
        length[caps[0] :] = -np.inf
    else:
        for label, cap in enumerate(caps):
            length[cap:, label] = -np.inf
    return length


def assemble(
    scores: ArrayLike | None,
    transitions: ArrayLike | None,
    *,
    lengths: ArrayLike | None = None,
    token_scores: ArrayLike | None = None,
    length_scores: ArrayLike | None = None,
    start_scores: ArrayLike | None = None,
    end_scores: ArrayLike | None = None,
    max_length: MaxLength = None,
    dtype: type = np.float64,
) -> Parts:
    """The arguments of `Lattice`, copied. Every row takes the same number of positions; `dtype` is the bulky parts'."""
    sizes: Sizes = {"role": len(ROLES)}
    if scores is not None:
        scores = _shaped("scores", scores, sizes, "batch, position, L, label")
        sizes["L + 1"] = sizes["L"] + 1
    if token_scores is not None:
        by_role = "batch, position, role, label"
        token_scores = _shaped("token_scores", token_scores, sizes, by_role, "batch, position, label")
    if length_scores is not None:
        length_scores = _shaped("length_scores", length_scores, sizes, "L + 1, label")
        sizes["L"] = sizes["L + 1"] - 1
    if transitions is not None:
        layouts = ("label, label", "batch, position, label, label", "batch, position, L, label, label")
        transitions = _shaped("transitions", transitions, sizes, *layouts)
    tokens = row_lengths(lengths, sizes)
    if not sizes.get("label"):
        raise InputError("The arrays have no labels; expected a last axis with one entry for each label.")
    if sizes.get("L", 1) < (0 if scores is None and np.ndim(transitions) != 5 else 1):  # type: ignore[arg-type]
        raise InputError("An axis of segment lengths is empty; expected room for length 1 at least.")
    batch, n, labels, scored = sizes["batch"], sizes["position"], sizes["label"], sizes.get("L", 0)

    caps = _caps(max_length, labels)
    if scores is not None and token_scores is None:
        caps = [min(cap, scored) for cap in caps]
    width = padded(labels)
    if scores is None:
        span: Floats = np.zeros((batch * n, 0, width), dtype)
    else:
        span = _checked("scores", scores, dtype, tokens, by_length=True).reshape(batch * n, scored, width)
    if token_scores is None:
        token: Floats = np.zeros((batch * n, len(ROLES), width), dtype)
    else:
        token = _checked("token_scores", token_scores, dtype, tokens)
        token = token[:, :, None].repeat(len(ROLES), axis=2) if token.ndim == 3 else token
        token = token.reshape(batch * n, len(ROLES), width)
    start, end = (
        _checked(name, np.zeros(labels) if given is None else _shaped(name, given, sizes, "label"))
        for name, given in (("start_scores", start_scores), ("end_scores", end_scores))
    )
    moves = _transitions(np.zeros((labels, labels)) if transitions is None else transitions, tokens)
    return Parts(
        token, span, _length_part(length_scores, caps, scored, n), moves, start, end, np.arange(batch) * n, tokens
    )


def check_rows(spans: Sized, parts: Parts) -> None:
    if len(spans) != len(parts.lengths):
        raise InputError(f"Got {len(spans)} lists of spans; expected one for each of the {len(parts.lengths)} rows.")


def assemble_segments(spans: SpanRows, parts: Parts, *, whole_paths: bool, outside: int | None = None) -> Segments:
    """One list of `(start, end, label)` for each row, checked against the parts.

    Whole paths are put in order, and must cover every token unless there is an `outside` label for the others.
    """
    labels, bounds = parts.transitions.shape[2] // parts.twins, [0]
    triples: list[Triple] = []
    check_rows(spans, parts)
    for row, (given, n) in enumerate(zip(spans, parts.lengths.tolist(), strict=True)):
        try:
            segments = [(start.__index__(), end.__index__(), label.__index__()) for start, end, label in given]
        except (AttributeError, TypeError, ValueError):
            raise InputError(f"Row {row} is {given!r:.200}; expected a list of (start, end, label index).") from None
        for start, end, label in segments:
            if not (0 <= start < end <= n and 0 <= label < labels):
                raise InputError(
                    f"Row {row} has the span {(start, end, label)}; expected 0 <= start < end <= {n} "
                    f"and a label below {labels}."
                )
        triples += _whole_path(sorted(segments), row, n, outside) if whole_paths else segments
        bounds.append(len(triples))
    return Segments(np.array(bounds), *np.array(triples, np.int64).reshape(-1, 3).T.copy())


def _whole_path(segments: list[Triple], row: int, n: int, outside: int | None) -> list[Triple]:
    path, covered = [], 0
    for segment in [*segments, (n, n, 0)]:
        if segment[0] < covered:
            raise InputError(
                f"Row {row}: the span {segment} overlaps the one before; expected each token covered once."
            )
        if segment[0] > covered:
            if outside is None:
                raise InputError(
                    f"Row {row}: no span covers token {covered}; expected each of {n} tokens covered once."
                )
            path += [(token, token + 1, outside) for token in range(covered, segment[0])]
        path.append(segment)
        covered = segment[1]
    return path[:-1]
