"""Chooses the bonus and the temperature, on labelled rows that the model was not trained on."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semicrf.lattice.arrays import Parts
from semicrf.lattice.inference import only, rows_of
from semicrf.lattice.kernels import Segments
from semicrf.tagging.corpus import Corpus
from semicrf.tagging.decoding import Decoding, best_spans, span_probabilities

_BONUSES = np.arange(-4.0, 9.0)
_F1_FOR_EACH_UNIT = 1e-3  # what a bonus must gain to be believed
_TEMPERATURES = np.geomspace(0.5, 8, 97).round(2)
FEWEST_SPANS_TO_CALIBRATE = 100


class Trial(NamedTuple):
    """A model's scores for consecutive rows of a corpus."""

    lattices: list[Parts]
    gold: Corpus

    def predict(self, bonus: float) -> tuple[Segments, NDArray[np.bool_]]:
        """The best spans, less those among unknown labels, and which of them are right."""
        spans = best_spans(self.lattices, len(self.gold.named), bonus)
        if self.gold.unknown.any():
            known, firsts = np.append(0, (~self.gold.unknown).cumsum()), self.lattices[0].firsts[rows_of(spans)]
            spans = only(spans, known[firsts + spans.ends] > known[firsts + spans.starts])
        firsts = self.lattices[0].firsts[rows_of(spans)]
        starts = firsts + spans.starts
        return spans, (self.gold.ends[starts] == firsts + spans.ends) & (self.gold.token_labels[starts] == spans.labels)

    def wanted(self) -> int:
        parts = self.lattices[0]
        first, end = parts.firsts[0], parts.firsts[-1] + parts.lengths[-1]
        return int(
            np.count_nonzero(self.gold.ends[first:end] * (self.gold.token_labels[first:end] < len(self.gold.named)))
        )


def f1_with(trials: Sequence[Trial], bonus: float) -> float:
    correct = np.concatenate([trial.predict(bonus)[1] for trial in trials])
    return float(2 * correct.sum() / max(len(correct) + sum(trial.wanted() for trial in trials), 1))


def choose_bonus(trials: Sequence[Trial]) -> tuple[float, float]:
    """The bonus that gives the best F1, each being judged with its neighbours, and that F1."""
    scores = np.array([f1_with(trials, bonus) for bonus in _BONUSES])
    smoothed = np.convolve(np.pad(scores, 1, "edge"), [0.25, 0.5, 0.25], "valid")
    best = (smoothed - _F1_FOR_EACH_UNIT * abs(_BONUSES)).argmax()
    return float(_BONUSES[best]), float(scores[best])


def choose_decoding(trials: Sequence[Trial], default: Decoding, *, with_bonus: bool = True) -> Decoding:
    """The best bonus, and the temperature at which its spans' probabilities have the least log loss."""
    if not trials:
        return default
    bonus = choose_bonus(trials)[0] if with_bonus else 0.0
    predictions = [(trial.lattices[0], *trial.predict(bonus)) for trial in trials]
    correct = np.concatenate([right for _, _, right in predictions])
    if len(correct) < FEWEST_SPANS_TO_CALIBRATE or correct.all():
        return replace(default, bonus=bonus)

    def loss(index: int) -> float:
        sure = np.concatenate(
            [span_probabilities(parts, spans, _TEMPERATURES[index]) for parts, spans, _ in predictions]
        )
        return float(-np.log(np.where(correct, sure, 1 - sure) + 1e-9).sum())

    # The loss falls and then rises, so look for the first temperature that is better than the next.
    turn = bisect_left(range(len(_TEMPERATURES) - 1), True, key=lambda index: loss(index) < loss(index + 1))
    return replace(default, bonus=bonus, temperature=float(_TEMPERATURES[turn]))
