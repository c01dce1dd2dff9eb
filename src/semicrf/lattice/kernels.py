"""The compiled loops over rows that `inference` and `search` call."""

import math
from typing import NamedTuple

from semicrf.compiled.decorators import kernel
from semicrf.lattice.arrays import Chart, Counts, Floats, Ints, Parts
from semicrf.lattice.backtrace import NO_NOISE, Walk, trace
from semicrf.lattice.recurrences import backward, forward
from semicrf.lattice.segments import segment_score, take_segment
from semicrf.lattice.semirings import MAX, Semiring, score_of


class Segments(NamedTuple):
    """Labelled segments of every row: those of `row` are at `bounds[row]:bounds[row + 1]`."""

    bounds: Ints
    starts: Ints
    ends: Ints
    labels: Ints


@kernel
def sum_rows(
    ring: Semiring,
    parts: Parts,
    rows: Ints,
    chart: Chart,
    log_z: Floats,
    counts: Counts,
    asked: Segments,
    answers: Floats,
) -> None:
    """Each row's log Z (NaN if out of range) and, if the chart has room to go backward, its counts and answers."""
    for row in rows:
        first, n = parts.firsts[row], parts.lengths[row]
        log_z[row] = forward(ring, parts, first, n, chart)
        if len(chart.after_closed) == 0 or not log_z[row] > -math.inf:
            continue
        if not backward(ring, parts, first, n, chart, counts, row):
            log_z[row] = math.nan
        elif len(answers):
            for index in range(asked.bounds[row], asked.bounds[row + 1]):
                start, end, y = asked.starts[index], asked.ends[index], asked.labels[index]
                score = segment_score(ring, parts, first, chart, start, end, y)
                score += score_of(ring, chart.after_closed[end, y])
                answers[index] = min(math.exp(score), 1.0) if score > -math.inf else 0.0


@kernel
def best_rows(parts: Parts, rows: Ints, chart: Chart, walk: Walk, scores: Floats) -> None:
    for row in rows:
        first, n = parts.firsts[row], parts.lengths[row]
        scores[row] = forward(MAX, parts, first, n, chart)
        if scores[row] > -math.inf:
            trace(parts, first, n, chart, walk, 0, NO_NOISE)


@kernel
def list_segments(firsts: Ints, lengths: Ints, ends: Ints, labels: Ints, below: int, found: Segments) -> int:
    """From a walk's `ends` and `labels`, the segments whose label is `below` a limit. Returns their number."""
    count = found.bounds[0] = 0
    for row in range(len(firsts)):
        start = 0
        while start < lengths[row]:
            end, label = ends[firsts[row] + start], labels[firsts[row] + start]
            found.starts[count], found.ends[count], found.labels[count] = start, end, label
            count, start = count + (label < below), end
        found.bounds[row + 1] = count
    return count


@kernel
def fill_chart(ring: Semiring, parts: Parts, chart: Chart) -> float:
    """The forward pass over a batch of one row."""
    return forward(ring, parts, 0, parts.lengths[0], chart)


@kernel
def walk_chart(parts: Parts, chart: Chart, walk: Walk, fixed: int, noise: int) -> int:
    """One walk over the chart of a batch of one row, after which `ends` is 0 where no segment starts."""
    for position in range(len(walk.ends)):
        walk.ends[position] = 0
    return trace(parts, 0, parts.lengths[0], chart, walk, fixed, noise)


@kernel
def score_paths(parts: Parts, paths: Segments, counts: Counts, scores: Floats) -> None:
    """The score of each row's path, whose own counts are taken from `counts` unless that is empty."""
    for row in range(len(parts.lengths)):
        scores[row], first, n = 0.0, parts.firsts[row], parts.lengths[row]
        for index in range(paths.bounds[row], paths.bounds[row + 1]):
            start, end, y = paths.starts[index], paths.ends[index], paths.labels[index]
            scores[row] += take_segment(parts, first, n, counts, row, start, end, paths.labels[index - 1], y)
