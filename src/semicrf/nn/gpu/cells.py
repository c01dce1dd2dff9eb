"""The tensors that the Triton kernels read and write, and where each cell is in them.

Rows lie end to end along one axis of positions, as in `lattice.arrays`, but the labels are not padded.
"""

from typing import NamedTuple

import triton
import triton.language as tl
from torch import Tensor

from semicrf.lattice import arrays

SINGLE, BEGIN, INSIDE, END = map(tl.constexpr, (arrays.SINGLE, arrays.BEGIN, arrays.INSIDE, arrays.END))
INFINITY = tl.constexpr(float("inf"))

# A chart is [position, direction, state, label]. Going either way, these are the paths up to a token that:
ENTERING = tl.constexpr(0)  # have taken the transition into a segment that starts with it
OPENED = tl.constexpr(1)  # hold it in a segment that will go on, and have no length score for that yet
CLOSED = tl.constexpr(2)  # end a segment with it
STATES = tl.constexpr(3)


class Cells(NamedTuple):
    """Scores or their counts, in the order of `Scores`. An absent score is 0, and an absent count is not wanted."""

    span: Tensor | None
    transitions: Tensor | None
    token: Tensor | None
    length: Tensor | None
    start: Tensor | None
    end: Tensor | None
    mask: Tensor | None = None  # [position, role, label]: adds to `token`


class Layout(NamedTuple):
    """The sizes of some `Cells`. A kernel is compiled apart for each layout, whatever the batch and its length."""

    labels: int
    spans: int  # lengths that have span scores
    varying: int  # 1 if transitions vary by position, else 0
    roles: int  # 4, or 1 if a token scores alike in all
    lengths: int  # rows of the length part, whose last serves the longer segments too


class Tiling(NamedTuple):
    """The last three are powers of 2."""

    longest: int  # L
    tail: int  # 1 if a segment may have more than L tokens, else 0
    depth: int  # covers those lengths, with one more for the tail
    every: int  # covers the labels
    width: int  # labels that are worked on together


@triton.jit
def read(part: tl.tensor, cell: tl.tensor, valid: tl.tensor) -> tl.tensor:
    cell, valid = tl.broadcast(cell, valid != 0)  # the interpreter makes integers of a mask that had a scalar in it
    if part is None:  # noqa: SIM108
        scores = tl.zeros(cell.shape, tl.float64)
    else:
        scores = tl.load(part + cell, valid, 0.0).to(tl.float64)
    return scores


@triton.jit
def credit(part: tl.tensor, cell: tl.tensor, counts: tl.tensor, valid: tl.tensor) -> None:
    if part is not None:
        cell, counts = tl.broadcast(cell, counts)
        tl.atomic_add(part + cell, counts, (valid != 0) & (counts != 0), sem="relaxed")


@triton.jit
def token_at(layout: tl.constexpr, position: tl.tensor, role: tl.tensor, y: tl.tensor) -> tl.tensor:
    return (position * layout.roles + role % layout.roles) * layout.labels + y


@triton.jit
def span_at(layout: tl.constexpr, position: tl.tensor, k: tl.tensor, y: tl.tensor) -> tl.tensor:
    return (position * layout.spans + k) * layout.labels + y


@triton.jit
def length_at(layout: tl.constexpr, k: tl.tensor, y: tl.tensor) -> tl.tensor:
    return tl.minimum(k, layout.lengths - 1) * layout.labels + y


@triton.jit
def move_at(layout: tl.constexpr, position: tl.tensor, previous: tl.tensor, y: tl.tensor) -> tl.tensor:
    return (position * layout.varying * layout.labels + previous) * layout.labels + y


@triton.jit
def state_at(
    layout: tl.constexpr, position: tl.tensor, backward: tl.tensor, state: tl.tensor, y: tl.tensor
) -> tl.tensor:
    return ((position * 2 + backward) * STATES + state) * layout.labels + y


@triton.jit
def token_score(
    scores: Cells, layout: tl.constexpr, position: tl.tensor, role: tl.tensor, y: tl.tensor, valid: tl.tensor
) -> tl.tensor:
    score = read(scores.token, token_at(layout, position, role, y), valid)
    if scores.mask is not None:
        score += read(scores.mask, (position * 4 + role) * layout.labels + y, valid)
    return score


@triton.jit
def whole_score(
    scores: Cells,
    layout: tl.constexpr,
    limits: tl.tensor,
    position: tl.tensor,
    k: tl.tensor,
    y: tl.tensor,
    valid: tl.tensor,
) -> tl.tensor:
    """The length and span scores of the segment of `k + 1` tokens from `position`. `limits[k, y]` is 0 or -inf."""
    score = read(limits, k * layout.labels + y, valid) + read(scores.length, length_at(layout, k, y), valid)
    if scores.span is not None:
        score += read(scores.span, span_at(layout, position, k, y), valid & (k < layout.spans))
    return score


@triton.jit
def row_of(rows: tl.tensor, row: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    """Its first position and its length. `rows` holds how many positions each takes, and then their lengths."""
    return tl.load(rows) * row, tl.load(rows + 1 + row)
