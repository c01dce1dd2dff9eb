"""Sums and maxima over a batch of parts, with its rows shared among threads."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from semicrf.errors import InputError
from semicrf.lattice.arrays import Counts, Floats, Ints, Parts, Rows, new_counts
from semicrf.lattice.kernels import Segments, best_rows, list_segments, score_paths, sum_rows, written_segments
from semicrf.lattice.semirings import LOG, PROBABILITY
from semicrf.spans import Span, spans_from_columns
from semicrf.threads import in_order

_NO_ANSWERS = np.zeros(0)
_CELLS_WORTH_A_THREAD = 100_000  # about the time that it takes to wake one


def require_paths(scores: Floats) -> None:
    """Raise if some row's log Z, or best score, shows that it has no path."""
    if len(scores) and not scores[row := scores.argmin()] > -np.inf:
        raise InputError(f"Row {row} has no legal path: every segmentation meets a -inf score or breaks a length cap.")


def share_rows(work: Callable[[tuple[int, int]], object], parts: Parts, threads: int) -> None:
    """Call `work` on ranges of rows that have about equally many tokens."""
    rows = len(parts.lengths)
    if (shares := min(threads, rows)) > 1:
        _, _, labels, width = parts.transitions.shape
        shares = min(shares, len(parts.token) * width * (len(parts.length) + labels) // _CELLS_WORTH_A_THREAD)
    if shares <= 1:
        work((0, rows))
        return
    middles = np.cumsum(parts.lengths) - parts.lengths / 2
    cuts = np.searchsorted(middles, parts.lengths.sum() * np.arange(1, shares) / shares)
    list(in_order(work, pairwise([0, *cuts.tolist(), rows]), threads))


def _sum(
    parts: Parts,
    threads: int,
    counts: Counts | None = None,
    asked: Segments | None = None,
    answers: Floats = _NO_ANSWERS,
) -> Floats:
    log_z = np.empty(len(parts.lengths))

    def work(rows: tuple[int, int]) -> None:
        if not sum_rows(PROBABILITY, parts, rows, log_z, counts, asked, answers):
            sum_rows(LOG, parts, rows, log_z, counts, asked, answers)

    share_rows(work, parts, threads)
    return log_z


def twinned(rows: Rows, segments: Segments) -> Segments:
    """With the labels that the kernels know them by."""
    if rows.twins == 1:
        return segments
    return segments._replace(labels=2 * segments.labels + (segments.ends - segments.starts > 1))


def log_partition(parts: Parts, threads: int = 1) -> Floats:
    return _sum(parts, threads)


def expected_counts(parts: Parts, threads: int = 1, span_lengths: int | None = None) -> tuple[Floats, Counts]:
    """log Z and its gradient. The counts of a row with no path are 0."""
    counts = new_counts(parts, span_lengths)
    return _sum(parts, threads, counts), counts


def segment_probabilities(parts: Parts, segments: Segments, threads: int = 1) -> Floats:
    """The marginal of each segment, however long."""
    answers = np.zeros(len(segments.starts))
    require_paths(_sum(parts, threads, None, twinned(parts, segments), answers))
    return answers


def best_paths(parts: Parts, threads: int = 1, below: int | None = None) -> Segments:
    """The segments of each row's best path, or only those whose label is `below` a limit."""
    scores, positions = np.empty(len(parts.lengths)), len(parts.token)
    ends, labels = np.empty(positions, np.int32), np.empty(positions, np.int32)
    share_rows(lambda rows: best_rows(parts, rows, ends, labels, scores), parts, threads)
    require_paths(scores)
    return walked_segments(parts, parts.firsts, parts.lengths, ends, labels, below)


def walked_segments(
    rows: Rows, firsts: Ints, lengths: Ints, ends: Ints, labels: Ints, below: int | None = None
) -> Segments:
    """The paths at `firsts`, from the end and the label of each segment, which are at its first position."""
    columns = np.empty((3, len(ends)), np.int64)
    found = Segments(np.empty(len(lengths) + 1, np.int64), columns[0], columns[1], columns[2])
    count = list_segments(firsts, lengths, ends, labels, rows.twins, rows.labels if below is None else below, found)
    return written_segments(found.bounds, columns, count)


def spans_by_row(segments: Segments) -> list[list[Span[int]]]:
    bounds, *columns = (column.tolist() for column in segments)
    spans = spans_from_columns(*columns)
    return [spans[first:last] for first, last in pairwise(bounds)]


def rows_of(segments: Segments) -> Ints:
    """For each segment, its row."""
    return np.arange(len(segments.bounds) - 1).repeat(segments.bounds[1:] - segments.bounds[:-1])


def only(segments: Segments, chosen: NDArray[np.bool_]) -> Segments:
    kept = chosen.nonzero()[0]
    return Segments(kept.searchsorted(segments.bounds), *[column[kept] for column in segments[1:]])


def path_scores(parts: Parts, paths: Segments, counts: Counts | None = None) -> Floats:
    """The score of one whole segmentation for each row. The paths' own counts are taken from any `counts` given."""
    scores = np.empty(len(parts.lengths))
    score_paths(parts, twinned(parts, paths), counts, scores)
    return scores
