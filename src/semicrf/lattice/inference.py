"""Sums and maxima over a batch of parts, with its rows shared among threads."""

from collections.abc import Callable

import numpy as np

from semicrf.errors import InputError
from semicrf.lattice.arrays import NO_COUNTS, Counts, Floats, Ints, Parts, new_chart, new_counts
from semicrf.lattice.backtrace import new_walk
from semicrf.lattice.kernels import Segments, best_rows, score_paths, sum_rows
from semicrf.lattice.semirings import LOG, PROBABILITY
from semicrf.threads import in_order

_NOTHING_ASKED = Segments(*[np.zeros(0, np.int64)] * 4)
_NO_ANSWERS = np.zeros(0)
_CELLS_WORTH_A_THREAD = 100_000  # about the time that it takes to wake one


def require_paths(scores: Floats) -> None:
    """Raise if some row's log Z, or best score, shows that it has no path."""
    if not (scores > -np.inf).all():
        row = int(np.flatnonzero(~(scores > -np.inf))[0])
        raise InputError(f"Row {row} has no legal path: every segmentation meets a -inf score or breaks a length cap.")


def _share_rows(work: Callable[[Ints], None], parts: Parts, threads: int) -> None:
    """Call `work` on runs of rows with about equally many tokens."""
    rows = np.arange(len(parts.lengths))
    _, _, labels, width = parts.transitions.shape
    cells = len(parts.token) * width * (len(parts.length) + labels)
    shares = min(threads, len(rows), cells // _CELLS_WORTH_A_THREAD)
    if shares <= 1:
        work(rows)
        return
    middles = np.cumsum(parts.lengths) - parts.lengths / 2
    cuts = np.searchsorted(middles, parts.lengths.sum() * np.arange(1, shares) / shares)
    list(in_order(work, np.split(rows, cuts), threads))


def _sum(
    parts: Parts,
    threads: int,
    counts: Counts = NO_COUNTS,
    asked: Segments = _NOTHING_ASKED,
    answers: Floats = _NO_ANSWERS,
) -> Floats:
    log_z = np.empty(len(parts.lengths))

    def work(rows: Ints) -> None:
        backward = counts is not NO_COUNTS or len(answers) > 0
        chart = new_chart(parts, int(parts.lengths[rows].max(initial=0)), backward=backward)
        sum_rows(PROBABILITY, parts, rows, chart, log_z, counts, asked, answers)
        out_of_range = rows[np.isnan(log_z[rows])]
        if len(out_of_range):
            sum_rows(LOG, parts, out_of_range, chart, log_z, counts, asked, answers)

    _share_rows(work, parts, threads)
    return log_z


def log_partition(parts: Parts, threads: int = 1) -> Floats:
    return _sum(parts, threads)


def expected_counts(parts: Parts, threads: int = 1, span_lengths: int | None = None) -> tuple[Floats, Counts]:
    """log Z and its gradient. The counts of a row with no path are 0."""
    counts = new_counts(parts, span_lengths)
    return _sum(parts, threads, counts), counts


def segment_probabilities(parts: Parts, segments: Segments, threads: int = 1) -> Floats:
    """The marginal of each segment, however long."""
    answers = np.zeros(len(segments.starts))
    require_paths(_sum(parts, threads, NO_COUNTS, segments, answers))
    return answers


def best_paths(parts: Parts, threads: int = 1) -> Segments:
    scores = np.empty(len(parts.lengths))
    shared = new_walk(parts, 0)

    def work(rows: Ints) -> None:
        longest = int(parts.lengths[rows].max(initial=0))
        walk = shared._replace(choices=np.empty(2 * longest, np.int64), options=np.empty_like(shared.options))
        best_rows(parts, rows, new_chart(parts, longest, backward=False), walk, scores)

    _share_rows(work, parts, threads)
    require_paths(scores)
    positions = shared.ends.nonzero()[0]
    bounds = np.append(positions.searchsorted(parts.firsts), len(positions))
    starts = positions - parts.firsts.repeat(bounds[1:] - bounds[:-1])
    return Segments(bounds, starts, shared.ends[positions].astype(np.int64), shared.labels[positions].astype(np.int64))


def rows_of(segments: Segments) -> Ints:
    """For each segment, its row."""
    return np.arange(len(segments.bounds) - 1).repeat(segments.bounds[1:] - segments.bounds[:-1])


def path_scores(parts: Parts, paths: Segments, counts: Counts = NO_COUNTS) -> Floats:
    """The score of one whole segmentation for each row. The paths' own counts are taken from any `counts` given."""
    scores = np.empty(len(parts.lengths))
    score_paths(parts, paths, counts, scores)
    return scores
