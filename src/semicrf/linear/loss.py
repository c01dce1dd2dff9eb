"""The softmax-margin loss of one piece, against its gold path or against every path that keeps its known labels."""

import math

from semicrf.compiled.decorators import step
from semicrf.lattice.arrays import BEGIN, END, INSIDE, ROLES, SINGLE, Floats
from semicrf.lattice.segments import role_of, take_segment
from semicrf.linear.state import Data, Rates, Scratch, State


@step
def add_margins(data: Data, state: State, scratch: Scratch, rates: Rates, first: int, n: int) -> None:
    """Raise every path's score by what it gets wrong, up to a constant: favour each span, and not the gold ones."""
    parts, named, both = scratch.parts, state.columns.shape[1], rates.false_cost + rates.missed_cost
    for k in range(len(parts.length)):
        for y in range(named):
            parts.length[k, y] += rates.false_cost
    for start in range(n):
        end, y = data.ends[first + start] - first, data.labels[first + start]
        if end > start and y < named:
            if end - start <= parts.span.shape[1]:
                parts.span[start, end - start - 1, y] -= both
            else:  # the tail has no cell for a whole span, so each of its ends takes half
                parts.token[start, BEGIN, y] -= both / 2
                parts.token[end - 1, END, y] -= both / 2


@step
def subtract_gold(data: Data, scratch: Scratch, first: int, n: int) -> float:
    """Turn the counts into the gradient of the loss, and return the gold path's score."""
    score, start = 0.0, 0
    while start < n:
        end, previous, y = data.ends[first + start] - first, data.labels[first + start - 1], data.labels[first + start]
        score += take_segment(scratch.parts, 0, n, scratch.counts, 0, start, end, previous, y)
        start = end
    return score


@step
def has_unknown(data: Data, first: int, n: int) -> bool:
    found = False
    for j in range(first, first + n):
        found |= data.unknown[j]
    return found


@step
def _mix(into: Floats, keep: bool, other: Floats, factor: float, rows: int) -> None:
    """into = into * keep + other * factor, in the first `rows`."""
    cells = rows * into.size // len(into)
    target, source = into.reshape(into.size), other.reshape(other.size)
    for cell in range(cells):
        target[cell] = source[cell] * factor + (target[cell] if keep else 0.0)


@step
def hold_to_known(data: Data, state: State, scratch: Scratch, first: int, n: int) -> None:
    token, named, start = scratch.parts.token, state.columns.shape[1], 0
    _mix(scratch.free, False, token, 1.0, n)
    for j in range(n):
        start = j if data.ends[first + j] else start
        if data.unknown[first + j]:
            for y in range(named):
                token[j, SINGLE, y] -= state.cost[0]
                token[j, BEGIN, y] -= state.cost[0]
        else:
            for role in range(len(ROLES)):
                for y in range(token.shape[2]):
                    if y != data.labels[first + j] or role != role_of(j, start, data.ends[first + start] - first):
                        token[j, role, y] = -math.inf


@step
def release(data: Data, state: State, scratch: Scratch, rates: Rates, first: int, n: int) -> float:
    """Keep the counts as those wanted, and free the lattice. A span among unknown labels gets no margin.

    Returns the margins of the known spans.
    """
    token, margins = scratch.parts.token, 0.0
    _mix(token, False, scratch.free, 1.0, n)
    _mix(scratch.wanted[0], False, scratch.counts.token, 1.0, n)
    _mix(scratch.wanted[1], False, scratch.counts.span, 1.0, n)
    _mix(scratch.wanted[2], False, scratch.move_counts, 1.0, len(scratch.move_counts))
    for j in range(n):
        for y in range(state.columns.shape[1]):
            if data.unknown[first + j]:
                token[j, SINGLE, y] -= rates.false_cost
                token[j, BEGIN, y] -= rates.false_cost
            elif data.ends[first + j] and data.labels[first + j] == y:
                margins -= rates.missed_cost
    return margins


@step
def subtract_wanted(data: Data, state: State, scratch: Scratch, n: int) -> None:
    """Turn the counts into the gradient of the loss, and steer the cost towards the share of tokens in spans."""
    _mix(scratch.counts.token, True, scratch.wanted[0], -1.0, n)
    _mix(scratch.counts.span, True, scratch.wanted[1], -1.0, n)
    _mix(scratch.move_counts, True, scratch.wanted[2], -1.0, len(scratch.move_counts))
    in_spans = 0.0
    for j in range(n):
        for role in (SINGLE, BEGIN, INSIDE, END):
            for y in range(state.columns.shape[1]):
                in_spans += scratch.wanted[0][j, role, y]
    state.cost[0] += data.partial.gain * (in_spans - data.partial.share * n)
