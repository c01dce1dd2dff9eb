"""The most probable ways to label a whole input, which may be several rows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from semicrf.lattice import RankedPath
from semicrf.spans import Reading, Sentence

MOST_READINGS = 1000


def readings_of(
    sentence: Sentence, rows: Sequence[list[RankedPath]], firsts: Sequence[int], labels: list[str], k: int
) -> list[Reading]:
    """The `k` best choices of one path for each row. The rows start at the tokens `firsts`, and are independent."""
    log_probs, choices = np.zeros(1), []
    for ranked in rows:
        sums = np.add.outer(log_probs, [path.log_prob for path in ranked]).ravel()
        best = np.argsort(-sums, kind="stable")[:k]
        log_probs = sums[best]
        choices.append(np.divmod(best, len(ranked)))
    readings = []
    for rank, log_prob in enumerate(log_probs.tolist()):
        spans: list[Any] = []
        for ranked, first, (before, own) in zip(rows[::-1], firsts[::-1], choices[::-1], strict=True):
            path, rank = ranked[own[rank]].spans, before[rank]
            spans += [(first + start, first + end, labels[y]) for start, end, y in path[::-1] if y < len(labels)]
        readings.append(Reading(sentence.located(spans[::-1]), math.exp(log_prob)))
    return readings
