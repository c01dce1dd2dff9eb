"""Whether the probabilities of predicted spans can be taken at their word."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from statistics import fmean
from typing import NamedTuple

from semicrf.evaluation.pairs import Pair, in_characters, mention_of
from semicrf.spans import Sentence

BINS = 10


class Bin(NamedTuple):
    spans: int
    probability: float  # their mean
    right: float  # the share of them that is


class Calibration(NamedTuple):
    outcomes: list[tuple[float, bool]]  # each predicted span's probability and whether it is right, the surest first

    def bins(self) -> list[Bin]:
        """Of ten of equal width, those that hold a span, from the lowest."""
        groups = groupby(reversed(self.outcomes), key=lambda outcome: min(int(BINS * outcome[0]), BINS - 1))
        columns = (list(zip(*group, strict=True)) for _, group in groups)
        return [Bin(len(right), fmean(probabilities), fmean(right)) for probabilities, right in columns]

    @property
    def error(self) -> float:
        """The expected calibration error: the gap between probability and share, as a mean over the spans' bins."""
        return sum(spans * abs(probability - right) for spans, probability, right in self.bins()) / len(self.outcomes)

    def curve(self, gold: int) -> list[tuple[float, float]]:
        """Recall and precision, were only the spans at or above each probability kept."""
        points, kept, correct = [], 0, 0
        for _, tied in groupby(self.outcomes, key=itemgetter(0)):
            for _, right in tied:
                kept, correct = kept + 1, correct + right
            points.append((correct / max(gold, 1), correct / kept))
        return points


def calibration_of(pairs: Iterable[Pair], predicted: Iterable[Sentence]) -> Calibration | None:
    """`None` unless there are predicted spans, and each has a probability."""
    outcomes = []
    for pair, guess in zip(pairs, predicted, strict=True):
        offsets = guess.offsets if pair.by_character else None
        for span in guess.spans:
            if span.probability is None:
                return None
            mention = in_characters(mention_of(span), offsets) if offsets else mention_of(span)
            if mention in pair.found:
                outcomes.append((span.probability, mention in pair.wanted))
    return Calibration(sorted(outcomes, reverse=True)) if outcomes else None
