"""The most probable ways to label a whole input, which may be several rows."""

import math
from collections.abc import Sequence

import numpy as np

from semicrf.lattice.arrays import Floats
from semicrf.spans import Reading, Span

MOST_READINGS = 1000


def combined(rows: Sequence[Sequence[list[Span[str]]]], log_probs: Floats, k: int) -> list[Reading]:
    """The `k` best choices of one path for each row. The rows are independent, and `log_probs` is `[row, rank]`."""
    totals, choices = np.zeros(1), []
    for paths, own in zip(rows, log_probs, strict=True):
        sums = np.add.outer(totals, own[: len(paths)]).ravel()
        best = np.argsort(-sums, kind="stable")[:k]
        totals = sums[best]
        choices.append(np.divmod(best, len(paths)))
    readings = []
    for rank, total in enumerate(totals.tolist()):
        spans: list[Span[str]] = []
        for paths, (before, own) in zip(rows[::-1], choices[::-1], strict=True):
            spans += paths[own[rank]][::-1]
            rank = before[rank]
        readings.append(Reading(spans[::-1], math.exp(min(total, 0))))
    return readings
