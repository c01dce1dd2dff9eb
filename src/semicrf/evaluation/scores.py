"""Exact-match precision, recall and F1 over spans."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from semicrf.errors import InputError
from semicrf.spans import Sentence, Span

Labelled = Sentence | Iterable[Span[str] | tuple[int, int, str]]


@dataclass(frozen=True)
class Score:
    """Counts of spans, and the ratios between them, from 0 to 1. A ratio of nothing is 0, as in conlleval."""

    gold: int
    predicted: int
    correct: int

    @property
    def precision(self) -> float:
        return self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.correct / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(self.gold + self.predicted, 1)

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("precision", "recall", "f1", "gold", "predicted", "correct")}


@dataclass(frozen=True)
class Evaluation(Score):
    """The score over all spans, and one for each label."""

    labels: dict[str, Score]

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "labels": {label: score.to_dict() for label, score in self.labels.items()}}


def _triples(labelled: Labelled) -> set[tuple[int, int, str]]:
    return {
        (start, end, label) for start, end, label in (labelled.spans if isinstance(labelled, Sentence) else labelled)
    }


def evaluate(gold: Iterable[Labelled], predicted: Iterable[Labelled]) -> Evaluation:
    """Compare sentences, or lists of spans, in order. A span is correct if its start, end and label all are."""
    counts: tuple[Counter[str], ...] = (Counter(), Counter(), Counter())
    for index, (truth, guess) in enumerate(zip_longest(gold, predicted)):
        if truth is None or guess is None:
            short, other = ("gold", "predicted") if truth is None else ("predicted", "gold")
            raise InputError(f"The {short} sentences end after {index}, but the {other} ones go on.")
        if isinstance(truth, Sentence) and isinstance(guess, Sentence) and list(truth.tokens) != list(guess.tokens):
            place = truth.source or f"Sentence {index}"
            raise InputError(f"{place}: the gold and the predicted sentence have different tokens.")
        wanted, found = _triples(truth), _triples(guess)
        for counter, spans in zip(counts, (wanted, found, wanted & found), strict=True):
            for _, _, label in spans:
                counter[label] += 1
    labels = {label: Score(*(counter[label] for counter in counts)) for label in sorted(counts[0] | counts[1])}
    return Evaluation(counts[0].total(), counts[1].total(), counts[2].total(), labels)
