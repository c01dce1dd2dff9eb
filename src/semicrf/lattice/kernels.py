"""The compiled loops over rows that `inference` calls."""

import math
from typing import NamedTuple

from semicrf.compiled.decorators import kernel, step
from semicrf.compiled.room import Room, kernel_with_room
from semicrf.lattice.arrays import Chart, Counts, Floats, Ints, Parts, new_chart
from semicrf.lattice.backtrace import Walk, new_walk, trace
from semicrf.lattice.recurrences import backward, forward
from semicrf.lattice.segments import segment_score, take_segment
from semicrf.lattice.semirings import MAX, PROBABILITY, Semiring, same, score_of


class Segments(NamedTuple):
    """Labelled segments of every row: those of `row` are at `bounds[row]:bounds[row + 1]`."""

    bounds: Ints
    starts: Ints
    ends: Ints
    labels: Ints


def written_segments(bounds: Ints, columns: Ints, count: int) -> Segments:
    """The first `count` that a kernel wrote in `columns[start or end or label, segment]`."""
    return Segments(bounds, columns[0, :count], columns[1, :count], columns[2, :count])


@step
def longest_of(lengths: Ints) -> int:
    longest = 0
    for n in lengths:
        longest = max(longest, n)
    return longest


@step
def sum_row(
    ring: Semiring, parts: Parts, row: int, chart: Chart, counts: Counts | None, asked: Segments | None, answers: Floats
) -> float:
    """Its log Z, which is NaN if out of range. Also writes any counts, and the probabilities of any segments asked."""
    first, n = parts.firsts[row], parts.lengths[row]
    log_z = forward(ring, parts, first, n, chart)
    if (counts is None and asked is None) or not log_z > -math.inf:
        return log_z
    if not backward(ring, parts, first, n, chart, counts, row):
        return math.nan
    if asked is not None:
        for index in range(asked.bounds[row], asked.bounds[row + 1]):
            start, end, y = asked.starts[index], asked.ends[index], asked.labels[index]
            score = segment_score(ring, parts, first, chart, start, end, y) + score_of(ring, chart.after_closed[end, y])
            answers[index] = min(math.exp(score), 1.0) if score > -math.inf else 0.0
    return log_z


@kernel_with_room
def sum_rows(
    room: Room,
    ring: Semiring,
    parts: Parts,
    rows: tuple[int, int],
    log_z: Floats,
    counts: Counts | None,
    asked: Segments | None,
    answers: Floats,
) -> bool:
    """Returns whether all were in range. In `LOG`, only those that were not are done."""
    chart, sound = new_chart(room, parts, longest_of(parts.lengths), counts is not None), True
    for row in range(*rows):
        if same(ring, PROBABILITY) or math.isnan(log_z[row]):
            log_z[row] = sum_row(ring, parts, row, chart, counts, asked, answers)
            sound &= not math.isnan(log_z[row])
    return sound


@step
def best_row(parts: Parts, row: int, chart: Chart, walk: Walk) -> float:
    score = forward(MAX, parts, parts.firsts[row], parts.lengths[row], chart)
    if score > -math.inf:
        trace(parts, parts.firsts[row], parts.lengths[row], chart, walk, 0, None, None)
    return score


@kernel_with_room
def best_rows(room: Room, parts: Parts, rows: tuple[int, int], ends: Ints, labels: Ints, scores: Floats) -> None:
    longest = longest_of(parts.lengths)
    chart, walk = new_chart(room, parts, longest, False), new_walk(room, parts, longest, ends, labels)
    for row in range(*rows):
        scores[row] = best_row(parts, row, chart, walk)


@step
def list_row(first: int, n: int, ends: Ints, labels: Ints, twins: int, below: int, found: Segments, row: int) -> None:
    """From a walk's `ends` and `labels`, the segments whose label is `below` a limit."""
    start, count = 0, found.bounds[row]
    while start < n:
        end, label = ends[first + start], labels[first + start] >> twins - 1
        found.starts[count], found.ends[count], found.labels[count] = start, end, label
        count, start = count + (label < below), end
    found.bounds[row + 1] = count


@kernel
def list_segments(
    firsts: Ints, lengths: Ints, ends: Ints, labels: Ints, twins: int, below: int, found: Segments
) -> int:
    """Returns their number."""
    found.bounds[0] = 0
    for row in range(len(firsts)):
        list_row(firsts[row], lengths[row], ends, labels, twins, below, found, row)
    return int(found.bounds[len(firsts)])


@kernel
def score_paths(parts: Parts, paths: Segments, counts: Counts | None, scores: Floats) -> None:
    """The score of each row's path, whose own counts are taken from any `counts`."""
    for row in range(len(parts.lengths)):
        scores[row], first, n = 0.0, parts.firsts[row], parts.lengths[row]
        for index in range(paths.bounds[row], paths.bounds[row + 1]):
            start, end, y = paths.starts[index], paths.ends[index], paths.labels[index]
            scores[row] += take_segment(parts, first, n, counts, row, start, end, paths.labels[index - 1], y)
