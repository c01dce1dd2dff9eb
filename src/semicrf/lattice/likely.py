"""Every segment whose marginal reaches a threshold, however long it is."""

import math

import numpy as np

from semicrf.compiled.decorators import step
from semicrf.compiled.room import Room, kernel_with_room
from semicrf.lattice import inference
from semicrf.lattice.arrays import BEGIN, END, INSIDE, SINGLE, Chart, Floats, Ints, Parts, new_chart
from semicrf.lattice.kernels import Segments, longest_of, written_segments
from semicrf.lattice.recurrences import backward, forward
from semicrf.lattice.segments import token_score
from semicrf.lattice.semirings import LOG


@step
def _list_likely(
    parts: Parts, first: int, n: int, chart: Chart, below: int, least: float, found: Ints, sure: Floats, count: int
) -> int:
    """From a chart of logs, write each start, end and label, and how `sure` it is, while there is room. Counts on.

    A segment in the tail is followed only while its chance of going on reaches `least`, which at most 1 / `least`
    segments can have at one token.
    """
    longest, floor = len(chart.length) - 1, math.log(least)
    for start in range(n):
        for y in range(below * parts.twins):
            opened = 0.0
            for j in range(start, n):
                k = min(j - start, longest)
                score = opened + chart.entering[start, min(k, chart.entering.shape[1] - 1), y] + chart.length[k, y]
                if j - start > longest and not score + chart.after_tail[j, y] >= floor:
                    break
                if j - start < parts.span.shape[1]:
                    score += parts.span[first + start, k, y] * parts.scale
                score += token_score(parts, first, chart.scales, j, SINGLE if j == start else END, y)
                score += chart.after_closed[j + 1, y]
                if score >= floor:
                    if count < len(sure):
                        found[0, count], found[1, count], found[2, count] = start, j + 1, y // parts.twins
                        sure[count] = min(math.exp(score), 1.0)
                    count += 1
                opened += token_score(parts, first, chart.scales, j, BEGIN if j == start else INSIDE, y)
    return count


@kernel_with_room
def _likely_rows(
    room: Room, parts: Parts, below: int, least: float, log_z: Floats, bounds: Ints, found: Ints, sure: Floats
) -> None:
    chart = new_chart(room, parts, longest_of(parts.lengths), False)
    for row in range(len(log_z)):
        first, n = parts.firsts[row], parts.lengths[row]
        log_z[row] = forward(LOG, parts, first, n, chart)
        backward(LOG, parts, first, n, chart, None, row)
        bounds[row + 1] = _list_likely(parts, first, n, chart, below, least, found, sure, bounds[row])


def likely_segments(parts: Parts, below: int, least: float, most: int = 0) -> tuple[Segments, Floats]:
    """Those whose label is `below` a limit, in order, and their probabilities. There is room for `most` at first."""
    log_z, bounds, most = (
        np.empty(len(parts.lengths)),
        np.zeros(len(parts.lengths) + 1, np.int64),
        most or 4 * len(parts.token),
    )
    found, sure = np.empty((3, most), np.int64), np.empty(most)
    _likely_rows(parts, below, float(least), log_z, bounds, found, sure)
    inference.require_paths(log_z)
    if (count := bounds[-1]) > most:
        return likely_segments(parts, below, least, count)
    return written_segments(bounds, found, count), sure[:count]
