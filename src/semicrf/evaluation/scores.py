"""Exact-match precision, recall and F1 over spans."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from semicrf.evaluation.pairs import Labelled, Mention, Pair, paired

Group = TypeVar("Group", str, tuple[str, int])
LONG = 6  # spans of this many tokens or more are scored together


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


def total_of(scores: Collection[Score]) -> Score:
    return Score(sum(s.gold for s in scores), sum(s.predicted for s in scores), sum(s.correct for s in scores))


def as_dicts(scores: dict[str, Score]) -> dict[str, dict[str, Any]]:
    return {name: score.to_dict() for name, score in scores.items()}


@dataclass(frozen=True)
class Evaluation(Score):
    """The score over all spans, one for each label, and one for each length in tokens: "1" to "5", and "6+"."""

    labels: dict[str, Score]
    lengths: dict[str, Score]

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "labels": as_dicts(self.labels), "lengths": as_dicts(self.lengths)}


def scores_by(pairs: Iterable[Pair], group: Callable[[Pair, Mention], Group]) -> dict[Group, Score]:
    """A score for each group that has a gold or a predicted span, in order."""
    counts: defaultdict[Group, list[int]] = defaultdict(lambda: [0, 0, 0])  # right, missed, false
    for pair in pairs:
        for mention in pair.wanted:
            counts[group(pair, mention)][mention not in pair.found] += 1
        for mention in pair.found - pair.wanted:
            counts[group(pair, mention)][2] += 1
    return {
        name: Score(right + missed, right + false, right) for name, (right, missed, false) in sorted(counts.items())
    }


def evaluation_of(pairs: Iterable[Pair]) -> Evaluation:
    cells = scores_by(pairs, lambda pair, mention: (mention[2], min(pair.length(mention), LONG)))
    labels, lengths = defaultdict[str, list[Score]](list), defaultdict[str, list[Score]](list)
    for (label, length), score in cells.items():
        labels[label].append(score)
        lengths[f"{length}{'+' * (length == LONG)}"].append(score)
    total = total_of(cells.values())
    parts = ({name: total_of(groups[name]) for name in sorted(groups)} for groups in (labels, lengths))
    return Evaluation(total.gold, total.predicted, total.correct, *parts)


def evaluate(gold: Iterable[Labelled], predicted: Iterable[Labelled]) -> Evaluation:
    """Compare sentences, or lists of spans, in order. A span is correct if its start, end and label all are.

    Sentences that split one text differently are compared by characters. A prediction that lies within an unknown
    stretch of the gold sentence is left out.
    """
    return evaluation_of(paired(gold, predicted))
