"""The compiled loops over rows that `inference` calls."""

import math
from typing import NamedTuple

from semicrf.compiled.decorators import kernel, step
from semicrf.compiled.room import Room, kernel_with_room
from semicrf.lattice.arrays import Counts, Floats, Ints, Parts, new_chart
from semicrf.lattice.backtrace import new_walk, trace
from semicrf.lattice.recurrences import backward, forward
from semicrf.lattice.segments import segment_score, take_segment
from semicrf.lattice.semirings import MAX, PROBABILITY, Semiring, same, score_of


class Segments(NamedTuple):
    """Labelled segments of every row: those of `row` are at `bounds[row]:bounds[row + 1]`."""

    bounds: Ints
    starts: Ints
    ends: Ints
    labels: Ints


@step
def longest_of(lengths: Ints) -> int:
    longest = 0
    for n in lengths:
        longest = max(longest, n)
    return longest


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
    """log Z of a range of rows, with any counts and answers. Returns whether all were in range.

    One that is not gets NaN, and in `LOG` only those are done.
    """
    both_ways, sound = counts is not None or asked is not None, True
    chart = new_chart(room, parts, longest_of(parts.lengths), both_ways)
    for row in range(*rows):
        if not (same(ring, PROBABILITY) or math.isnan(log_z[row])):
            continue
        first, n = parts.firsts[row], parts.lengths[row]
        log_z[row] = forward(ring, parts, first, n, chart)
        if both_ways and log_z[row] > -math.inf and not backward(ring, parts, first, n, chart, counts, row):
            log_z[row] = math.nan
        sound &= not math.isnan(log_z[row])
        if asked is not None:
            for index in range(asked.bounds[row], asked.bounds[row + 1] if log_z[row] > -math.inf else 0):
                start, end, y = asked.starts[index], asked.ends[index], asked.labels[index]
                score = segment_score(ring, parts, first, chart, start, end, y)
                score += score_of(ring, chart.after_closed[end, y])
                answers[index] = min(math.exp(score), 1.0) if score > -math.inf else 0.0
    return sound


@kernel_with_room
def best_rows(room: Room, parts: Parts, rows: tuple[int, int], ends: Ints, labels: Ints, scores: Floats) -> None:
    longest = longest_of(parts.lengths)
    chart, walk = new_chart(room, parts, longest, False), new_walk(room, parts, longest, ends, labels)
    for row in range(*rows):
        first, n = parts.firsts[row], parts.lengths[row]
        scores[row] = forward(MAX, parts, first, n, chart)
        if scores[row] > -math.inf:
            trace(parts, first, n, chart, walk, 0, None, None)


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
def score_paths(parts: Parts, paths: Segments, counts: Counts | None, scores: Floats) -> None:
    """The score of each row's path, whose own counts are taken from any `counts`."""
    for row in range(len(parts.lengths)):
        scores[row], first, n = 0.0, parts.firsts[row], parts.lengths[row]
        for index in range(paths.bounds[row], paths.bounds[row + 1]):
            start, end, y = paths.starts[index], paths.ends[index], paths.labels[index]
            scores[row] += take_segment(parts, first, n, counts, row, start, end, paths.labels[index - 1], y)
