"""Several paths through one row: the k best, or samples."""

import heapq
from collections.abc import Iterator
from itertools import count

import numpy as np

from semicrf.lattice.arrays import Floats, Ints, Parts, new_chart
from semicrf.lattice.backtrace import NO_NOISE, Walk, new_walk
from semicrf.lattice.kernels import fill_chart, walk_chart
from semicrf.lattice.semirings import LOG, MAX
from semicrf.spans import Span, spans_from_columns


def row_alone(parts: Parts, row: int) -> Parts:
    positions = slice(parts.firsts[row], parts.firsts[row] + parts.lengths[row])
    return parts._replace(
        token=parts.token[positions],
        span=parts.span[positions],
        transitions=parts.transitions if len(parts.transitions) == 1 else parts.transitions[positions],
        firsts=np.zeros(1, np.int64),
        lengths=parts.lengths[row : row + 1],
    )


def _new_walk(parts: Parts, *, keep_options: bool) -> Walk:
    ends, labels = np.empty((2, len(parts.token)), np.int32)
    return new_walk(parts, len(parts.token), ends, labels, keep_options=keep_options)


def _path(parts: Parts, walk: Walk) -> list[Span[int]]:
    starts = walk.ends.nonzero()[0]
    return spans_from_columns(
        starts.tolist(), walk.ends[starts].tolist(), (walk.labels[starts] // parts.twins).tolist()
    )


def _variations(score: float, choices: Ints, options: Floats, fixed: int, most: int) -> Iterator[tuple[float, Ints]]:
    """The best ways to differ from a path at one of its free decisions, best first: their scores and forced choices."""
    free = np.arange(len(options))
    regrets = (options[free, choices[fixed:], None] - options).ravel()
    regrets[free * options.shape[1] + choices[fixed:]] = np.inf
    order = regrets.argsort(kind="stable")[:most]
    ranked = list(zip(order.tolist(), regrets[order].tolist(), strict=True))
    return (
        (score - regret, np.append(choices[: fixed + cell // options.shape[1]], cell % options.shape[1]))
        for cell, regret in ranked
        if regret < np.inf
    )


def top_paths(parts: Parts, row: int, k: int) -> list[tuple[list[Span[int]], float]]:
    """Up to `k` paths with their scores, best first, in one walk for each (Lawler's method).

    Every path but the best is an earlier one up to some decision, another choice there, and the best from then on.
    """
    parts = row_alone(parts, row)
    chart = new_chart(parts, len(parts.token), backward=False)
    walk = _new_walk(parts, keep_options=True)
    found: list[tuple[list[Span[int]], float]] = []
    waiting: list[tuple[float, int, Ints, Iterator[tuple[float, Ints]]]] = []
    arrivals = count()

    def admit(candidates: Iterator[tuple[float, Ints]]) -> None:
        if (candidate := next(candidates, None)) is not None:
            heapq.heappush(waiting, (-candidate[0], next(arrivals), candidate[1], candidates))

    admit(iter([(fill_chart(MAX, parts, chart), walk.choices[:0])]))
    while waiting and len(found) < k:
        cost, _, forced, siblings = heapq.heappop(waiting)
        walk.choices[: len(forced)] = forced
        walk.options.fill(-np.inf)
        decisions = walk_chart(parts, chart, walk, len(forced), NO_NOISE)
        found.append((_path(parts, walk), -cost))
        admit(siblings)
        choices, options = walk.choices[:decisions].copy(), walk.options[len(forced) : decisions]
        admit(_variations(-cost, choices, options, len(forced), k - len(found)))
    return found


def sample_paths(parts: Parts, row: int, samples: int, seed: int) -> list[list[Span[int]]]:
    """Independent draws. The random stream comes from `seed` and the row's log Z, not from its place in the batch."""
    parts = row_alone(parts, row)
    chart, walk = new_chart(parts, len(parts.token), backward=False), _new_walk(parts, keep_options=False)
    log_z = np.float64(fill_chart(LOG, parts, chart))
    paths = []
    for noise in np.random.default_rng([seed, int(log_z.view(np.uint64))]).integers(1, 2**62, samples).tolist():
        walk_chart(parts, chart, walk, 0, noise)
        paths.append(_path(parts, walk))
    return paths
