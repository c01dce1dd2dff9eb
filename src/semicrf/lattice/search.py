"""Several paths through each row: the k best, or samples."""

import math
from typing import NamedTuple

import numpy as np

from semicrf.compiled.decorators import kernel, step
from semicrf.compiled.room import Room, empty, kernel_with_room
from semicrf.lattice import inference
from semicrf.lattice.arrays import Chart, Floats, Ints, Parts, new_chart
from semicrf.lattice.backtrace import DECISION, OPTION, REGRET, Walk, new_walk, trace
from semicrf.lattice.kernels import Segments, longest_of
from semicrf.lattice.recurrences import forward
from semicrf.lattice.semirings import LOG, MAX
from semicrf.spans import Span


class Ranked(NamedTuple):
    scores: Floats  # [row, rank]: -inf where a row has no more paths
    paths: Segments  # as if each row and rank were a row


def row_alone(parts: Parts, row: int) -> Parts:
    positions = slice(parts.firsts[row], parts.firsts[row] + parts.lengths[row])
    return parts._replace(
        token=parts.token[positions],
        span=parts.span[positions],
        transitions=parts.transitions if len(parts.transitions) == 1 else parts.transitions[positions],
        firsts=np.zeros(1, np.int64),
        lengths=parts.lengths[row : row + 1],
    )


@step
def _offer(offers: Floats, winners: Ints, path: int, score: float) -> None:
    """In a tournament whose winner is `winners[1]`, set the score of a path's next variation."""
    node = len(offers) - 1 + path
    offers[path], winners[node] = score, path
    while node > 1:
        node //= 2
        left, right = winners[2 * node], winners[2 * node + 1]
        winners[node] = left if offers[left] >= offers[right] else right


@kernel_with_room
def _rank_rows(
    room: Room, parts: Parts, scores: Floats, places: Ints, ends: Ints, labels: Ints, rows: tuple[int, int]
) -> None:
    """Lawler's method. Each path but the best is an earlier one up to some decision, another choice, and then the best.

    `places` gets the first position and the length of each path, in `ends` and `labels`.
    """
    k, longest = scores.shape[1], longest_of(parts.lengths)
    chart, options = new_chart(room, parts, longest, False), new_walk(room, parts, 0, ends, labels).options
    choices, fixed = empty(room, (k, 2 * longest + 2), np.int32), empty(room, (k,), np.int64)
    variations, offers = empty(room, (k, 2, 3), np.float64), empty(room, (k + 1,), np.float64)
    winners = empty(room, (2 * k,), np.int64)
    for row in range(*rows):
        first, n = parts.firsts[row], parts.lengths[row]
        for node in range(2 * k):
            winners[node] = k
        offers[k], scores[row, 0], fixed[0] = -math.inf, forward(MAX, parts, first, n, chart), 0
        for rank in range(k):
            parent = winners[1]
            if rank:
                scores[row, rank] = offers[parent]
            if scores[row, rank] == -math.inf:
                break
            if rank:
                fixed[rank] = variations[parent, 1, DECISION] + 1
                for decision in range(fixed[rank]):
                    choices[rank, decision] = choices[parent, decision]
                choices[rank, fixed[rank] - 1] = variations[parent, 1, OPTION]
            places[0, row * k + rank], places[1, row * k + rank] = k * first + rank * n, n
            variations[rank, 1, REGRET] = -math.inf
            for turn in range(2 if 0 < rank < k - 1 else 1):  # the new path, and then its parent's next variation
                path = parent if turn else rank
                own, at = variations[path], (k - 1) * first + path * n
                for column in range(3):
                    own[0, column], own[1, column] = own[1, column], math.inf
                walk = Walk(choices[path], options, ends[at:], labels[at:])
                trace(parts, first, n, chart, walk, fixed[path], None, own)
                _offer(offers, winners, path, scores[row, path] - own[1, REGRET])


def top_paths(parts: Parts, k: int, threads: int = 1, below: int | None = None, ranks: int = 1024) -> Ranked:
    """Up to `k` paths for each row, best first, with the segments whose label is `below` a limit.

    A huge `k` may mean all paths, of which there may be few. So there is room for only so many `ranks` at first.
    """
    rows, ranks = len(parts.lengths), min(k, ranks)
    scores, places = np.full((rows, ranks), -np.inf), np.zeros((2, rows * ranks), np.int64)
    ends, labels = np.empty((2, ranks * len(parts.token)), np.int32)
    if ranks:
        inference.share_rows(lambda own: _rank_rows(parts, scores, places, ends, labels, own), parts, threads)
    if ranks < k and (scores[:, -1] > -np.inf).any():
        return top_paths(parts, k, threads, below, 4 * ranks)
    return Ranked(scores, inference.walked_segments(parts, places[0], places[1], ends, labels, below))


@kernel
def _fill_chart(parts: Parts, chart: Chart) -> float:
    return forward(LOG, parts, 0, parts.lengths[0], chart)


@kernel
def _draw(parts: Parts, chart: Chart, walk: Walk, noise: int) -> None:
    trace(parts, 0, parts.lengths[0], chart, walk, 0, noise, None)


def sample_paths(parts: Parts, row: int, samples: int, seed: int) -> list[list[Span[int]]]:
    """Independent draws. The random stream comes from `seed` and the row's log Z, not from its place in the batch."""
    parts = row_alone(parts, row)
    ends, labels = np.empty((2, n := len(parts.token)), np.int32)
    chart, walk = new_chart(None, parts, n, False), new_walk(None, parts, n, ends, labels)
    log_z = np.float64(_fill_chart(parts, chart))
    paths = []
    for noise in np.random.default_rng([seed, int(log_z.view(np.uint64))]).integers(1, 2**62, samples).tolist():
        _draw(parts, chart, walk, noise)
        paths += inference.spans_by_row(inference.walked_segments(parts, parts.firsts, parts.lengths, ends, labels))
    return paths
