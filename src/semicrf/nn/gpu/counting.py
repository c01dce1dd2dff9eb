"""From a chart that is filled both ways to the gradient of log Z, for all tokens at once."""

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
    credit,
    length_at,
    move_at,
    read,
    row_of,
    span_at,
    state_at,
    token_at,
    token_score,
)
from semicrf.nn.gpu.passes import closing, moving, unclosed


@triton.jit
def _share(paths: tl.tensor, log_z: tl.tensor, weight: tl.tensor, real: tl.constexpr) -> tl.tensor:
    return weight * tl.exp(tl.minimum(paths - log_z, 0.0).to(real)).to(tl.float64)


@triton.jit
def count(
    scores: Cells,
    limits: tl.tensor,
    rows: tl.tensor,
    chart: tl.tensor,
    totals: tl.tensor,
    weights: tl.tensor,
    counts: Cells,
    layout: tl.constexpr,
    into: tl.constexpr,
    tiling: tl.constexpr,
    real: tl.constexpr,
) -> None:
    """Over `[position, block of labels]`: add each row's marginals, times its weight, to `counts`, laid out as `into`.

    A segment is counted at its last token. Its first token, and any that are over L from its end, count themselves.
    """
    here = tl.program_id(0).to(tl.int64)
    row = here // tl.load(rows)
    first, n = row_of(rows, row)
    j, log_z, weight = here - first, tl.load(totals + row), tl.load(weights + row)
    if (j < n) & (log_z > -INFINITY):
        y, k = tl.program_id(1) * tiling.width + tl.arange(0, tiling.width), tl.arange(0, tiling.depth)[:, None]
        valid, wide = y < layout.labels, y[None, :]
        before = read(chart, state_at(layout, here, 0, ENTERING, y), valid)
        after = read(chart, state_at(layout, here, 1, ENTERING, y), valid)
        onward = read(chart, state_at(layout, here, 1, CLOSED, y), valid)

        paths = unclosed(scores, layout, tiling, limits, chart, 0, here, j, y, before)
        ending = _share(paths + closing(scores, layout, tiling, 0, here, y) + after[None, :], log_z, weight, real)
        fits = valid[None, :] & (k <= j) & (k < tiling.longest + tiling.tail)
        credit(counts.span, span_at(into, here - k, k, wide), ending, fits & (k < into.spans))
        credit(counts.length, length_at(into, k, wide), ending, fits)
        credit(counts.token, token_at(into, here, SINGLE, y), tl.sum(tl.where(k == 0, ending, 0.0), 0), valid)
        if tiling.depth > 1:
            credit(counts.token, token_at(into, here, END, y), tl.sum(tl.where(k > 0, ending, 0.0), 0), valid)
            covering = tl.cumsum(ending, 0, reverse=True)
            credit(counts.token, token_at(into, here - k + 1, INSIDE, wide), covering, fits & (k > 1))
            paths = unclosed(scores, layout, tiling, limits, chart, 1, here, n - 1 - j, y, after)
            starting = paths + closing(scores, layout, tiling, 1, here, y) + before[None, :]
            starting = tl.sum(tl.where(k > 0, _share(starting, log_z, weight, real), 0.0), 0)
            credit(counts.token, token_at(into, here, BEGIN, y), starting, valid)
            if tiling.tail:
                far = tl.max(tl.where(k == tiling.longest, paths, -INFINITY), 0)
                far += read(chart, state_at(layout, here - 1, 0, OPENED, y), valid & (j > 0))
                far += token_score(scores, layout, here, INSIDE, y, valid)
                credit(counts.token, token_at(into, here, INSIDE, y), _share(far, log_z, weight, real), valid & (j > 0))

        p = tl.arange(0, tiling.every)[:, None]
        moves = _share(moving(scores, layout, tiling, chart, 0, here, j, y) + onward[None, :], log_z, weight, real)
        credit(counts.transitions, move_at(into, here, p, wide), moves, valid[None, :] & (p < layout.labels))
        credit(counts.start, y, _share(before + onward, log_z, weight, real), valid & (j == 0))
        closed = read(chart, state_at(layout, here, 0, CLOSED, y), valid)
        credit(counts.end, y, _share(closed + after, log_z, weight, real), valid & (j == n - 1))
