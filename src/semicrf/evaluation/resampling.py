"""How far F1 can be trusted: a bootstrap interval, and a paired test between two systems."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semicrf.evaluation.pairs import Pair

DRAWS, SHUFFLES = 2000, 10_000
_BLOCK = 100  # tokens; a longer sentence, such as a whole document, is resampled in blocks of this size
_DRAWS_AT_ONCE = 500

Counts = NDArray[np.int64]


class Comparison(NamedTuple):
    other_f1: float
    difference: float  # F1 less the other system's
    interval: tuple[float, float]  # of the difference
    p_value: float


def _counts(pair: Pair, blocks: int) -> list[tuple[int, int]]:
    """For each block, F1's numerator and denominator: twice the correct spans, and the gold and predicted ones."""
    if blocks == 1:
        return [(2 * len(pair.wanted & pair.found), len(pair.wanted) + len(pair.found))]
    right, spans = (
        Counter(min(pair.tokens(start, end)[0] // _BLOCK, blocks - 1) for start, end, _, _ in mentions)
        for mentions in (pair.wanted & pair.found, [*pair.wanted, *pair.found])
    )
    return [(2 * right[block], spans[block]) for block in range(blocks)]


def _units(*systems: Sequence[Pair]) -> tuple[Counts, Counts]:
    """The distinct counts of the units, `[kind, system, 2]`, and how many units there are of each kind.

    Units with the same counts are interchangeable, so drawing takes no longer for a larger corpus.
    """
    each = ([c for pair in pairs for c in _counts(pair, max(len(pair.sentence) // _BLOCK, 1))] for pairs in systems)
    kinds = Counter(zip(*each, strict=True)) or {((0, 0),) * len(systems): 1}
    return np.array(list(kinds), np.int64), np.array(list(kinds.values()), np.int64)


def _f1(totals: Counts) -> NDArray[np.float64]:
    return totals[..., 0] / np.maximum(totals[..., 1], 1)


def _bootstrap(kinds: Counts, sizes: Counts, random: np.random.Generator) -> NDArray[np.float64]:
    """F1 `[draw, system]`."""
    draws = (
        random.multinomial(sizes.sum(), sizes / sizes.sum(), _DRAWS_AT_ONCE) for _ in range(DRAWS // _DRAWS_AT_ONCE)
    )
    return np.concatenate([_f1(np.tensordot(drawn, kinds, 1)) for drawn in draws])


def _middle(values: NDArray[np.float64]) -> tuple[float, float]:
    """The ends of the middle 95%."""
    low, high = np.sort(values, axis=None)[[DRAWS // 40, -1 - DRAWS // 40]].tolist()
    return low, high


def f1_interval(pairs: Sequence[Pair], seed: int = 0) -> tuple[float, float]:
    """The 95% percentile interval, from drawing the sentences with replacement."""
    return _middle(_bootstrap(*_units(pairs), np.random.default_rng(seed)))


def compare(pairs: Sequence[Pair], other: Sequence[Pair], seed: int = 0) -> Comparison:
    """A two-sided randomisation test: how often swapping the systems' outputs at random gives as large a difference."""
    (kinds, sizes), random = _units(pairs, other), np.random.default_rng(seed)
    totals, as_large = np.tensordot(sizes, kinds, 1), 0
    ours, theirs = _f1(totals).tolist()
    for _ in range(SHUFFLES // _DRAWS_AT_ONCE):
        swapped = random.binomial(sizes, 0.5, (_DRAWS_AT_ONCE, len(sizes)))
        shuffled = _f1(totals + np.tensordot(swapped, kinds[:, ::-1] - kinds, 1))
        as_large += int((abs(shuffled[:, 0] - shuffled[:, 1]) >= abs(ours - theirs) - 1e-12).sum())
    drawn = _bootstrap(kinds, sizes, random)
    return Comparison(theirs, ours - theirs, _middle(drawn[:, 0] - drawn[:, 1]), (as_large + 1) / (SHUFFLES + 1))
