"""Checks a caller's spans and lays them out as the kernels' segments."""

from collections.abc import Iterable, Sequence, Sized
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from semicrf.compiled.decorators import kernel
from semicrf.errors import InputError
from semicrf.lattice.arrays import Ints, Rows
from semicrf.lattice.kernels import Segments, written_segments
from semicrf.spans import Span

Triple = tuple[int, int, int]
SpanRows = Sequence[Iterable[Span[int] | Triple]]

_NO_LABEL = -1
_ALL_KNOWN = np.zeros((0, 0), bool)


def check_rows(spans: Sized, rows: Rows) -> None:
    if len(spans) != len(rows.lengths):
        raise InputError(f"Got {len(spans)} lists of spans; expected one for each of the {len(rows.lengths)} rows.")


def _checked(given: Iterable[Span[int] | Triple], row: int, n: int, labels: int, in_a_path: bool) -> list[Triple]:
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
    if in_a_path:
        segments.sort()
        for before, span in pairwise(segments):
            if span[0] < before[1]:
                raise InputError(
                    f"Row {row}: the span {span} overlaps the one before; expected each token covered once."
                )
    return segments


@kernel
def _fill_gaps(
    bounds: Ints, triples: Ints, lengths: Ints, unknown: NDArray[np.bool_], outside: int, paths: Ints
) -> int:
    """Give each known token that is in no span a segment of its own. `bounds` becomes that of `paths`."""
    count = given = 0
    for row in range(len(lengths)):
        token = 0
        while token < lengths[row]:
            end, label, spelt = token + 1, outside, given < bounds[row + 1] and triples[given, 0] == token
            if spelt:
                end, label, given = triples[given, 1], triples[given, 2], given + 1
            if spelt or not (len(unknown) and unknown[row, token]):
                paths[0, count], paths[1, count], paths[2, count] = token, end, label
                count += 1
            token = end
        bounds[row + 1] = count
    return count


def assemble_segments(
    spans: SpanRows,
    rows: Rows,
    *,
    whole_paths: bool,
    outside: int | None = None,
    unknown: NDArray[np.bool_] | None = None,
) -> Segments:
    """One list of `(start, end, label)` for each row, checked against its size.

    Whole paths are put in order, and must cover every token unless there is an `outside` label for the others.
    They leave out the other tokens that are `unknown[row, position]`.
    """
    check_rows(spans, rows)
    labels, lengths, ends = rows.labels, rows.lengths.tolist(), [0]
    listed: list[Triple] = []
    for row, (given, n) in enumerate(zip(spans, lengths, strict=True)):
        listed += _checked(given, row, n, labels, whole_paths)
        ends.append(len(listed))
    bounds, triples = np.array(ends), np.array(listed, np.int64).reshape(-1, 3)
    if not whole_paths:
        return Segments(bounds, *triples.T.copy())
    if outside is not None and not 0 <= outside < labels:
        raise InputError(f"outside is {outside}; expected a label below {labels}.")
    paths, free = (
        np.empty((3, sum(lengths)), np.int64),
        _ALL_KNOWN if unknown is None else np.ascontiguousarray(unknown),
    )
    count = _fill_gaps(bounds, triples, rows.lengths, free, _NO_LABEL if outside is None else outside, paths)
    if outside is None and count > len(triples):
        gap = paths[2, :count].argmin()
        row = int(bounds.searchsorted(gap, "right")) - 1
        raise InputError(
            f"Row {row}: no span covers token {paths[0, gap]}; expected each of {lengths[row]} tokens covered once."
        )
    return written_segments(bounds, paths, count)
