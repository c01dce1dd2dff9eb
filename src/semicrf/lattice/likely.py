"""Every segment whose marginal reaches a threshold, however long it is."""

import math

import numpy as np

from semicrf.compiled.decorators import kernel
from semicrf.lattice import inference
from semicrf.lattice.arrays import BEGIN, END, INSIDE, NO_COUNTS, SINGLE, Chart, Floats, Parts, new_chart
from semicrf.lattice.kernels import Segments, sum_rows
from semicrf.lattice.semirings import LOG


@kernel
def _list_likely(parts: Parts, first: int, n: int, chart: Chart, below: int, least: float, found: Floats) -> int:
    """From a chart of logs, write (start, end, label, probability) while there is room. Returns how many there are.

    A segment in the tail is followed only while its chance of going on reaches `least`, which at most 1 / `least`
    segments can have at one token.
    """
    count, longest, floor = 0, len(chart.length) - 1, math.log(least)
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
                score += chart.token[j, SINGLE if j == start else END, y] + chart.after_closed[j + 1, y]
                if score >= floor:
                    if count < len(found):
                        found[count, 0], found[count, 1], found[count, 2] = start, j + 1, y // parts.twins
                        found[count, 3] = min(math.exp(score), 1.0)
                    count += 1
                opened += chart.token[j, BEGIN if j == start else INSIDE, y]
    return count


def likely_segments(parts: Parts, below: int, least: float) -> tuple[Segments, Floats]:
    """Those whose label is `below` a limit, in order, and their probabilities."""
    chart, log_z = new_chart(parts, int(parts.lengths.max(initial=0))), np.empty(len(parts.lengths))
    room, rows = np.empty((0, 4)), [np.empty((0, 4))]
    for row, (first, n) in enumerate(zip(parts.firsts.tolist(), parts.lengths.tolist(), strict=True)):
        sum_rows(LOG, parts, np.array([row]), chart, log_z, NO_COUNTS, inference.NOTHING_ASKED, np.zeros(0))
        while (count := _list_likely(parts, first, n, chart, below, least, room)) > len(room):
            room = np.empty((2 * count, 4))
        rows.append(room[:count].copy())
    inference.require_paths(log_z)
    columns = np.concatenate(rows).T
    return Segments(np.cumsum(list(map(len, rows))), *columns[:3].astype(np.int64, order="C")), columns[3]
