"""The arrays that the kernels read and write.

Rows lie end to end along one axis of positions, and every last axis is the labels, padded to whole lanes.
Padding is forbidden by the transitions and the start scores, so other arrays may hold any score there.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from semicrf.compiled.decorators import step
from semicrf.compiled.lanes import padded
from semicrf.compiled.room import Room, empty

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]

SINGLE, BEGIN, INSIDE, END = range(4)
SHIFT, SHRINK, OFFSET = range(3)
ROLES = ("single", "begin", "inside", "end")


class Rows(Protocol):
    """The sizes of a batch, as in `Parts`, wherever its scores are."""

    @property
    def firsts(self) -> Ints: ...
    @property
    def lengths(self) -> Ints: ...
    @property
    def twins(self) -> int: ...
    @property
    def positions(self) -> int: ...
    @property
    def labels(self) -> int: ...
    @property
    def longest(self) -> int: ...


class Parts(NamedTuple):
    """The scores of a batch. `L` is the longest segment that is scored whole; longer ones run through the tail."""

    token: Floats  # [position, role, label]
    span: Floats  # [position, length - 1, label], for the first lengths up to L; there may be none
    length: Floats  # [L + 1, label]; the last row is the tail's, and a hard cap is -inf from the cap on
    transitions: Floats  # [position or 1, slot, previous, label]; the slot is length - 1, or the last one there is
    start: Floats  # [label]
    end: Floats  # [label]
    firsts: Ints  # [row]: its first position
    lengths: Ints  # [row]
    scale: float = 1.0  # multiplies every score: the inverse of a temperature
    # With 2, a label y is two on these axes, 2y for one token and 2y + 1 for more, so that moves can tell them apart.
    # Segments that are given or returned always have the label y.
    twins: int = 1

    @property
    def positions(self) -> int:
        return len(self.token)

    @property
    def labels(self) -> int:
        """With twins counted once."""
        return int(self.transitions.shape[2]) // self.twins

    @property
    def longest(self) -> int:
        """L."""
        return len(self.length) - 1


class Chart(NamedTuple):
    """Room for the weights of one row, in some semiring. Boundary `j` lies before token `j`."""

    token: Floats  # [token % a power of 2, role, label]: the weights of the last L tokens or more
    scales: Floats  # [token]: the SHIFT taken from its scores, the SHRINK of its weights, and both as one OFFSET
    length: Floats
    transitions: Floats
    entering: Floats  # [boundary, slot, label]: the paths so far, with the transition into a segment
    closed: Floats  # [boundary, label]: the paths whose last segment ends here
    tail: Floats  # [boundary, label]: the paths inside a segment that has L tokens or more, and will go on
    after_closed: Floats  # the backward weights of `closed`
    after_tail: Floats  # and of `tail`
    leaving: Floats  # [slot, label]: the backward weights of `entering`, at the boundary in hand
    by_length: Floats  # [L + 1, label]: the marginals of the segments that start there


class Counts(NamedTuple):
    """The gradient of log Z with respect to each part, which is that part's marginals."""

    token: Floats
    span: Floats
    length: Floats  # [row, L + 1, label]
    transitions: Floats  # [position if they vary by it, else row, slot, previous, label]
    start: Floats  # [row, label]
    end: Floats  # [row, label]


def pad_labels(scores: NDArray[Any], dtype: type = np.float64) -> Floats:
    """A copy with the last axis filled up to whole lanes with -inf."""
    labels = scores.shape[-1]
    result: Floats = np.empty((*scores.shape[:-1], padded(labels)), dtype)
    result[..., :labels] = scores
    result[..., labels:] = -np.inf
    return result


@step
def new_chart(room: Room, parts: Parts, longest: int, counting: bool) -> Chart:
    """A chart for rows of up to `longest` tokens. Unless `counting`, the backward pass reuses the forward's cells."""
    positions, slots, labels, width = parts.transitions.shape
    boundaries, recent = longest + 1, 1
    while recent < min(len(parts.length), longest):
        recent *= 2
    closed, tail = empty(room, (boundaries, width), np.float64), empty(room, (boundaries, width), np.float64)
    return Chart(
        token=empty(room, (recent, len(ROLES), width), np.float64),
        scales=empty(room, (longest, 3), np.float64),
        length=empty(room, parts.length.shape, np.float64),
        transitions=empty(room, (1 if positions == 1 else max(longest, 2), slots, labels, width), np.float64),
        entering=empty(room, (boundaries, slots, width), np.float64),
        closed=closed,
        tail=tail,
        after_closed=empty(room, closed.shape, np.float64) if counting else closed,
        after_tail=empty(room, tail.shape, np.float64) if counting else tail,
        leaving=empty(room, (slots, width), np.float64),
        by_length=empty(room, parts.length.shape, np.float64),
    )


def new_counts(parts: Parts, span_lengths: int | None = None) -> Counts:
    """Zeroed counts, with span marginals for `span_lengths` lengths; by default, for those that have scores."""
    rows, (positions, lengths, width) = len(parts.lengths), parts.span.shape
    return Counts(
        token=np.zeros(parts.token.shape),
        span=np.zeros((positions, lengths if span_lengths is None else span_lengths, width)),
        length=np.zeros((rows, *parts.length.shape)),
        transitions=np.zeros((rows if len(parts.transitions) == 1 else positions, *parts.transitions.shape[1:])),
        start=np.zeros((rows, width)),
        end=np.zeros((rows, width)),
    )
