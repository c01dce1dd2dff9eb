"""The score of one given segment, of any length."""

from semicrf.compiled.decorators import step
from semicrf.lattice.arrays import BEGIN, END, INSIDE, OFFSET, SINGLE, Chart, Counts, Floats, Parts
from semicrf.lattice.semirings import Semiring, score_of


@step
def token_score(parts: Parts, first: int, scales: Floats, j: int, role: int, y: int) -> float:
    """On the scale of a chart."""
    return float(parts.token[first + j, role, y] * parts.scale - scales[j, OFFSET])


@step
def segment_score(ring: Semiring, parts: Parts, first: int, chart: Chart, start: int, end: int, y: int) -> float:
    """The log of `entering` at a segment's start times the segment's own weight, on the chart's scale."""
    k = min(end - start, len(chart.length)) - 1
    score = score_of(ring, chart.entering[start, min(k, chart.entering.shape[1] - 1), y])
    score += parts.length[k, y] * parts.scale
    if end - start <= parts.span.shape[1]:
        score += parts.span[first + start, k, y] * parts.scale
    for j in range(start, end):
        score += token_score(parts, first, chart.scales, j, role_of(j, start, end), y)
    return float(score)


def roles_of(length: int) -> list[int]:
    """The role of each token of a segment."""
    return [SINGLE] if length == 1 else [BEGIN, *[INSIDE] * (length - 2), END]


@step
def role_of(j: int, start: int, end: int) -> int:
    """The role of token `j` in the segment from `start` to `end`."""
    if j == start:
        return SINGLE if end - start == 1 else BEGIN
    return END if j == end - 1 else INSIDE


@step
def take_segment(
    parts: Parts, first: int, n: int, counts: Counts | None, row: int, start: int, end: int, previous: int, y: int
) -> float:
    """What a segment adds to its path's score, with the move into it and, if it is last, the end score.

    If there are `counts`, 1 is taken from each cell that is used. Over a gold path, that turns the gradient of
    log Z into the gradient of the loss.
    """
    positions, slots = parts.transitions.shape[:2]
    k = min(end - start, len(parts.length)) - 1
    at, into, slot = 0 if positions == 1 else first + start, row if positions == 1 else first + start, min(k, slots - 1)
    score = parts.length[k, y] + (parts.start[y] if start == 0 else parts.transitions[at, slot, previous, y])
    if counts is not None:
        counts.length[row, k, y] -= 1
        if start == 0:
            counts.start[row, y] -= 1
        else:
            counts.transitions[into, slot, previous, y] -= 1
    if end == n:
        score += parts.end[y]
        if counts is not None:
            counts.end[row, y] -= 1
    if end - start <= parts.span.shape[1]:
        score += parts.span[first + start, k, y]
        if counts is not None:
            counts.span[first + start, k, y] -= 1
    for j in range(start, end):
        score += parts.token[first + j, role_of(j, start, end), y]
        if counts is not None:
            counts.token[first + j, role_of(j, start, end), y] -= 1
    return float(score * parts.scale)
