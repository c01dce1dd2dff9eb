"""The recurrence over a row, in log space: O(n (L C + C²)).

The backward pass is the forward pass over the row reversed, so one kernel runs both, side by side. With maxima for
sums it is Viterbi. States are float64, and `real` is the type in which their differences go through `exp` and `log`.
"""

import triton
import triton.language as tl

from semicrf.nn.gpu.cells import (
    BEGIN,
    CLOSED,
    END,
    ENTERING,
    INFINITY,
    INSIDE,
    OPENED,
    SINGLE,
    Cells,
    move_at,
    read,
    row_of,
    state_at,
    token_score,
    whole_score,
)


@triton.jit
def _fold(options: tl.tensor, real: tl.constexpr, choices: tl.tensor, cell: tl.tensor, valid: tl.tensor) -> tl.tensor:
    """The log-sum over the first axis; or, if there are `choices`, the maximum, whose index goes there."""
    if choices is None:
        top = tl.max(options, 0)
        top = tl.where(top > -INFINITY, top, 0.0)
        folded = top + tl.log(tl.sum(tl.exp((options - top[None, :]).to(real)), 0)).to(tl.float64)
    else:
        folded, choice = tl.max(tl.where(options == options, options, INFINITY), 0, return_indices=True)  # keeps a NaN
        tl.store(choices + cell, choice, valid != 0)
    return folded


@triton.jit
def unclosed(
    scores: Cells,
    layout: tl.constexpr,
    tiling: tl.constexpr,
    limits: tl.tensor,
    chart: tl.tensor,
    backward: tl.tensor,
    here: tl.tensor,
    j: tl.tensor,
    y: tl.tensor,
    entering: tl.tensor,
) -> tl.tensor:
    """[k, y]: the paths that end with a segment of `k + 1` tokens at token `j`, less the score of that token.

    Token `j` is at the position `here`, and has the state `entering`. Row L is for all segments longer than L.
    """
    k, y, step = tl.arange(0, tiling.depth)[:, None], y[None, :], 1 - 2 * backward
    there, valid = here - step * k, (k <= j) & (k < tiling.longest + tiling.tail) & (y < layout.labels)
    paths = whole_score(scores, layout, limits, tl.minimum(here, there), k, y, valid)
    if tiling.depth > 1:
        state, opening = tl.where(k == tiling.longest, OPENED, ENTERING), tl.where(backward == 0, BEGIN, END)
        paths += read(chart, state_at(layout, there, backward, state, y), valid & (k > 0))
        paths += token_score(scores, layout, there, opening, y, valid & (k > 0) & (k < tiling.longest))
        paths += tl.cumsum(token_score(scores, layout, there + step, INSIDE, y, valid & (k > 1)), 0)
    return tl.where(valid, tl.where(k == 0, paths + entering[None, :], paths), -INFINITY)


@triton.jit
def closing(
    scores: Cells, layout: tl.constexpr, tiling: tl.constexpr, backward: tl.tensor, here: tl.tensor, y: tl.tensor
) -> tl.tensor:
    """[k, y]: what `unclosed` leaves out."""
    k, y = tl.arange(0, tiling.depth)[:, None], y[None, :]
    role = tl.where(k == 0, SINGLE, tl.where(backward == 0, END, BEGIN))
    return token_score(scores, layout, here, role, y, y < layout.labels)


@triton.jit
def moving(
    scores: Cells,
    layout: tl.constexpr,
    tiling: tl.constexpr,
    chart: tl.tensor,
    backward: tl.tensor,
    here: tl.tensor,
    j: tl.tensor,
    y: tl.tensor,
) -> tl.tensor:
    """[p, y]: the paths that close a segment `p` just before token `j`, with the transition to `y`."""
    p, y = tl.arange(0, tiling.every)[:, None], y[None, :]
    known = (p < layout.labels) & (j > 0)
    closed = read(chart, state_at(layout, here - 1 + 2 * backward, backward, CLOSED, p), known)
    cell = move_at(layout, here + backward, tl.where(backward == 0, p, y), tl.where(backward == 0, y, p))
    return tl.where(known, closed + read(scores.transitions, cell, known & (y < layout.labels)), -INFINITY)


@triton.jit
def _edge(scores: Cells, at_end: tl.tensor, y: tl.tensor, valid: tl.tensor) -> tl.tensor:
    return read(scores.start, y, valid & (at_end == 0)) + read(scores.end, y, valid & (at_end == 1))


@triton.jit
def sweep(
    scores: Cells,
    limits: tl.tensor,
    rows: tl.tensor,
    chart: tl.tensor,
    totals: tl.tensor,
    choices: tl.tensor,
    path: tl.tensor,
    layout: tl.constexpr,
    tiling: tl.constexpr,
    real: tl.constexpr,
) -> None:
    """Over `[row, direction]`: fill the chart, and write log Z. With `choices`, write the best score and its `path`.

    entering[j, y] = sum over p of closed[j - 1, p] transitions[p, y]
    opened[j, y] = entering[j, y] begin[j, y] + opened[j - 1, y] inside[j, y]
    closed[j, y] = sum over k of unclosed[k, y] closing[k, y]
    """
    row, backward = tl.program_id(0), tl.program_id(1)
    first, n = row_of(rows, row)
    step, origin = 1 - 2 * backward, first + backward * (n - 1)
    for j in range(n):
        here = origin + step * j
        for block in range(0, layout.labels, tiling.width):
            y = block + tl.arange(0, tiling.width)
            valid, cell = y < layout.labels, state_at(layout, here, backward, ENTERING, y)
            entering = _fold(moving(scores, layout, tiling, chart, backward, here, j, y), real, choices, cell, valid)
            entering = tl.where(j == 0, _edge(scores, backward, y, valid), entering)
            paths = unclosed(scores, layout, tiling, limits, chart, backward, here, j, y, entering)
            paths += closing(scores, layout, tiling, backward, here, y)
            tl.store(chart + cell, entering, valid)
            cell = state_at(layout, here, backward, CLOSED, y)
            tl.store(chart + cell, _fold(paths, real, choices, cell, valid), valid)
            if tiling.tail:
                opened = read(chart, state_at(layout, here - step, backward, OPENED, y), valid & (j > 0))
                opened = tl.where(j > 0, opened + token_score(scores, layout, here, INSIDE, y, valid), -INFINITY)
                begun = entering + token_score(scores, layout, here, tl.where(backward == 0, BEGIN, END), y, valid)
                both = tl.where(tl.arange(0, 2)[:, None] == 0, opened[None, :], begun[None, :])
                cell = state_at(layout, here, backward, OPENED, y)
                tl.store(chart + cell, _fold(both, real, choices, cell, valid), valid)
        tl.debug_barrier()  # the next token reads what other threads wrote

    p = tl.arange(0, tiling.every)[:, None]
    known = (p < layout.labels) & (n > 0)
    paths = read(chart, state_at(layout, origin + step * (n - 1), backward, CLOSED, p), known)
    paths = tl.where(known, paths + _edge(scores, 1 - backward, p, known), -INFINITY)
    last, only = state_at(layout, first, 1, CLOSED, 0), tl.arange(0, 1)  # Viterbi has no other use for that cell
    total = tl.max(_fold(paths, real, choices, last + only, (only == 0) & (n > 0)), 0)
    tl.store(totals + row, tl.where(n > 0, total, 0.0), backward == 0)
    if choices is not None:
        tl.debug_barrier()
        if tl.abs(total) < INFINITY:
            _trace(layout, tiling, choices, path, first, n, tl.load(choices + last))


@triton.jit
def _trace(
    layout: tl.constexpr,
    tiling: tl.constexpr,
    choices: tl.tensor,
    path: tl.tensor,
    first: tl.tensor,
    end: tl.tensor,
    y: tl.tensor,
) -> None:
    """Follow the choices back from a last label `y`. A segment's end and label go to `path` at its first position."""
    while end > 0:
        k = tl.load(choices + state_at(layout, first + end - 1, 0, CLOSED, y))
        start = end - 1 - k
        if k == tiling.longest:
            while tl.load(choices + state_at(layout, first + start, 0, OPENED, y)) == 0:
                start -= 1
        tl.store(path + 2 * (first + start), end)
        tl.store(path + 2 * (first + start) + 1, y)
        end, y = start, tl.load(choices + state_at(layout, first + start, 0, ENTERING, y))
