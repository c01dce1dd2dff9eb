"""Moves scores into the kernels' padded layout, and counts back out of it, each in one pass."""

import math

from semicrf.compiled.decorators import kernel
from semicrf.lattice.arrays import Floats

# float64 cannot hold the sum of many scores beyond this size.
LARGEST_SCORE = 1e290


@kernel
def copy_scores(given: Floats, copies: Floats) -> bool:
    """copies[cell, k] = given[cell], and then -inf. Returns whether all are scores."""
    labels, sound = given.shape[1], True
    for cell in range(len(given)):
        for y in range(labels):
            sound &= given[cell, y] <= LARGEST_SCORE
        for k in range(copies.shape[1]):
            for y in range(copies.shape[2]):
                copies[cell, k, y] = given[cell, y] if y < labels else -math.inf
    return sound


@kernel
def weigh_counts(counts: Floats, weights: Floats, total: Floats) -> None:
    """Add weights[row] counts[row, cell, k] to total[row, cell], or to its last row or cell if it has fewer."""
    for row in range(len(weights)):
        for cell in range(counts.shape[1]):
            into = total[min(row, len(total) - 1), min(cell, total.shape[1] - 1)]
            for k in range(counts.shape[2]):
                for y in range(len(into)):
                    into[y] += weights[row] * counts[row, cell, k, y]
