"""From lattice parts to spans and their probabilities, and the two numbers that dev data sets for that."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from semicrf.lattice import inference
from semicrf.lattice.arrays import Floats, Parts
from semicrf.lattice.kernels import Segments
from semicrf.tagging.corpus import Corpus

_BONUSES = np.arange(-4.0, 9.0)
_TEMPERATURES = np.geomspace(0.5, 8, 25)
_FEWEST_SPANS_TO_CALIBRATE = 100


@dataclass(frozen=True)
class Decoding:
    bonus: float = 0.0  # for each span other than O; it changes the chosen path, and no probability
    temperature: float = 1.0  # divides every score; it changes the probabilities, and not the chosen path

    def __post_init__(self) -> None:
        if not (math.isfinite(self.bonus) and 0 < self.temperature < math.inf):
            raise ValueError("the bonus must be finite, and the temperature positive")


def best_spans(parts: Parts, named: int, bonus: float) -> Segments:
    """The segments of each best path whose label is one of the first `named`."""
    if bonus:
        parts = parts._replace(length=parts.length.copy())
        parts.length[:, :named] += bonus
    bounds, starts, ends, labels = inference.best_paths(parts)
    kept = (labels < named).nonzero()[0]
    return Segments(kept.searchsorted(bounds), starts[kept], ends[kept], labels[kept])


def span_probabilities(parts: Parts, spans: Segments, temperature: float) -> Floats:
    return inference.segment_probabilities(parts._replace(scale=1 / temperature), spans)


def _correct(spans: Segments, gold: Corpus) -> NDArray[np.bool_]:
    firsts = gold.batch.firsts[inference.rows_of(spans)]
    starts = firsts + spans.starts
    return np.asarray((gold.ends[starts] == firsts + spans.ends) & (gold.token_labels[starts] == spans.labels))


def f1_with(parts: Parts, gold: Corpus, bonus: float) -> float:
    spans = best_spans(parts, len(gold.named), bonus)
    return float(2 * _correct(spans, gold).sum() / (len(spans.starts) + len(gold.span_starts())))


def choose_bonus(parts: Parts, dev: Corpus) -> tuple[float, float]:
    """The bonus that gives the best F1, and that F1. Each is judged with its neighbours, and a tie goes toward 0."""
    scores = np.array([f1_with(parts, dev, bonus) for bonus in _BONUSES])
    smoothed = np.convolve(np.pad(scores, 1, "edge"), [0.25, 0.5, 0.25], "valid")
    best = (smoothed - 1e-4 * abs(_BONUSES)).argmax()
    return float(_BONUSES[best]), float(scores[best])


def choose_temperature(parts: Parts, dev: Corpus, bonus: float, default: float) -> float:
    """The temperature at which the predicted spans' probabilities best tell the right ones, by log loss."""
    spans = best_spans(parts, len(dev.named), bonus)
    correct = _correct(spans, dev)
    if len(correct) < _FEWEST_SPANS_TO_CALIBRATE or correct.all():
        return default

    def loss(temperature: float) -> float:
        probabilities = span_probabilities(parts, spans, temperature)
        return float(-np.log(np.where(correct, probabilities, 1 - probabilities) + 1e-9).sum())

    return round(float(min(_TEMPERATURES, key=loss)), 3)
