"""The scores and probabilities of given segments, of any length. Each is `(start, end, label)` in `triples`."""

import triton
import triton.language as tl

from semicrf.nn.gpu.cells import (
    BEGIN,
    END,
    ENTERING,
    INSIDE,
    SINGLE,
    Cells,
    credit,
    length_at,
    move_at,
    read,
    row_of,
    span_at,
    state_at,
    token_at,
    token_score,
    whole_score,
)

_AT_ONCE = tl.constexpr(128)


@triton.jit
def _segments(triples: tl.tensor, index: tl.tensor, valid: tl.tensor) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    at = triples + 3 * index
    return tl.load(at, valid, 0), tl.load(at + 1, valid, 0), tl.load(at + 2, valid, 0)


@triton.jit
def _take(
    scores: Cells,
    limits: tl.tensor,
    counts: Cells,
    weight: tl.tensor,
    layout: tl.constexpr,
    into: tl.constexpr,
    tiling: tl.constexpr,
    position: tl.tensor,
    size: tl.tensor,
    y: tl.tensor,
) -> tl.tensor:
    """The scores of segments of `size` tokens, or of none. Each cell that they use gets `weight` in `counts`."""
    k, valid = tl.minimum(size - 1, tiling.longest), size > 0
    score = whole_score(scores, layout, limits, position, k, y, valid)
    credit(counts.length, length_at(into, k, y), weight, valid)
    credit(counts.span, span_at(into, position, k, y), weight, valid & (k < into.spans))
    for j in range(tl.max(size, 0)):
        role = tl.where(j == size - 1, tl.where(j == 0, SINGLE, END), tl.where(j == 0, BEGIN, INSIDE))
        score += token_score(scores, layout, position + j, role, y, j < size)
        credit(counts.token, token_at(into, position + j, role, y), weight, j < size)
    return score


@triton.jit
def take_paths(
    scores: Cells,
    limits: tl.tensor,
    rows: tl.tensor,
    bounds: tl.tensor,
    triples: tl.tensor,
    totals: tl.tensor,
    weights: tl.tensor,
    counts: Cells,
    layout: tl.constexpr,
    into: tl.constexpr,
    tiling: tl.constexpr,
) -> None:
    """Over `[row]`: write the score of its path, and take that path's counts, times the row's weight, from `counts`."""
    row = tl.program_id(0)
    first, n = row_of(rows, row)
    last, score = tl.load(bounds + row + 1), tl.zeros([_AT_ONCE], tl.float64)
    weight = 0.0 if weights is None else -tl.load(weights + row)
    for block in range(tl.load(bounds + row), last, _AT_ONCE):
        index = block + tl.arange(0, _AT_ONCE)
        valid = index < last
        start, end, y = _segments(triples, index, valid)
        opens, follows, closes = valid & (start == 0), valid & (start > 0), valid & (end == n)
        previous = tl.load(triples + 3 * index - 1, follows, 0)
        score += _take(scores, limits, counts, weight, layout, into, tiling, first + start, end - start, y)
        score += read(scores.transitions, move_at(layout, first + start, previous, y), follows)
        score += read(scores.start, y, opens) + read(scores.end, y, closes)
        credit(counts.transitions, move_at(into, first + start, previous, y), weight, follows)
        credit(counts.start, y, weight, opens)
        credit(counts.end, y, weight, closes)
    tl.store(totals + row, tl.sum(score, 0))


@triton.jit
def weigh_segments(
    scores: Cells,
    limits: tl.tensor,
    rows: tl.tensor,
    bounds: tl.tensor,
    triples: tl.tensor,
    chart: tl.tensor,
    answers: tl.tensor,
    no_counts: Cells,
    layout: tl.constexpr,
    tiling: tl.constexpr,
) -> None:
    """Over `[row]`: for each of its segments, the log-sum of the paths that hold it."""
    row = tl.program_id(0)
    first, last = row_of(rows, row)[0], tl.load(bounds + row + 1)
    for block in range(tl.load(bounds + row), last, _AT_ONCE):
        index = block + tl.arange(0, _AT_ONCE)
        valid = index < last
        start, end, y = _segments(triples, index, valid)
        paths = _take(scores, limits, no_counts, 0.0, layout, layout, tiling, first + start, end - start, y)
        paths += read(chart, state_at(layout, first + start, 0, ENTERING, y), valid)
        paths += read(chart, state_at(layout, first + end - 1, 1, ENTERING, y), valid)
        tl.store(answers + index, paths, valid)
