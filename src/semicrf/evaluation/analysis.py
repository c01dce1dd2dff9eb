"""Everything that `score` and `evaluate` say about a system."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import mean, stdev
from typing import TYPE_CHECKING, Any

from semicrf.collector import collector_paused
from semicrf.evaluation.calibration import Calibration, calibration_of
from semicrf.evaluation.mistakes import KINDS, Mistake, mistakes_in
from semicrf.evaluation.pairs import Mention, Pair, mentions, paired, pieces_of
from semicrf.evaluation.scores import Evaluation, Score, as_dicts, evaluation_of, scores_by
from semicrf.spans import Sentence

if TYPE_CHECKING:
    from semicrf.evaluation.resampling import Comparison


@dataclass(frozen=True)
class Analysis:
    evaluation: Evaluation
    interval: tuple[float, float]  # of F1, at 95%
    mistakes: list[Mistake]
    phrases: dict[str, Score]  # "seen" and "unseen", if the training data was given
    comparison: "Comparison | None"
    tokens: int
    calibration: Calibration | None  # if the predictions have probabilities
    accuracy: float | None = None  # of the tags, where both sides came as tags
    folds: Sequence[float] = ()  # the F1 of each, in cross-validation

    def error_counts(self) -> dict[str, int]:
        counts = Counter(mistake.kind for mistake in self.mistakes)
        return {kind: counts[kind] for kind in KINDS}

    def summary(self) -> list[str]:
        """What the tables do not hold, a sentence a line."""
        low, high = self.interval
        lines = [
            f"F1 is between {100 * low:.2f} and {100 * high:.2f} (95% bootstrap interval).",
            f"Errors: {', '.join(f'{count} {kind}' for kind, count in self.error_counts().items())}.",
        ]
        if self.calibration:
            lines.append(f"The probabilities have an expected calibration error of {self.calibration.error:.3f}.")
        if self.accuracy is not None:
            lines.append(f"Tags: {100 * self.accuracy:.2f}% of {self.tokens} are right.")
        if self.folds:
            lines.append(
                f"F1 of each fold: {', '.join(f'{100 * f1:.2f}' for f1 in self.folds)} "
                f"(mean {100 * mean(self.folds):.2f}, standard deviation {100 * stdev(self.folds):.2f})."
            )
        if self.comparison:
            other, difference, (low, high), p_value = self.comparison
            lines.append(
                f"The other system has F1 {100 * other:.2f}. The difference is {100 * difference:+.2f} "
                f"({100 * low:+.2f} to {100 * high:+.2f}), p = {p_value:.2g}."
            )
        return lines

    def to_dict(self) -> dict[str, Any]:
        optional = {
            "accuracy": self.accuracy,
            "calibration_error": self.calibration and self.calibration.error,
            "folds": self.folds or None,
            "phrases": as_dicts(self.phrases) or None,
            "comparison": self.comparison and self.comparison._asdict(),
        }
        always = {"tokens": self.tokens, "interval": self.interval, "errors": self.error_counts()}
        return (
            self.evaluation.to_dict() | always | {name: value for name, value in optional.items() if value is not None}
        )


def _phrase(pair: Pair, mention: Mention) -> str:
    """Its characters other than white space, so that it is the same however it was split."""
    whole = pair.sentence.text if pair.by_character else pair.sentence.tokens
    return "".join("".join("".join(whole[start:end]) for start, end in pieces_of(mention)).split())


def seen_and_unseen(pairs: Sequence[Pair], train: Iterable[Sentence]) -> dict[str, Score]:
    known = {_phrase(Pair(s, set(), set(), False), mention) for s in train for mention in mentions(s.spans)}
    scores = scores_by(pairs, lambda pair, mention: "seen" if _phrase(pair, mention) in known else "unseen")
    return {"seen": Score(0, 0, 0), "unseen": Score(0, 0, 0)} | scores


def analyse(
    gold: Sequence[Sentence],
    predicted: Iterable[Sentence],
    *,
    train: Iterable[Sentence] | None = None,
    against: Iterable[Sentence] | None = None,
    seed: int = 0,
) -> Analysis:
    """Score `predicted`. `train` tells seen phrases from unseen, and `against` is another system's predictions."""
    from semicrf.evaluation.resampling import compare, f1_interval  # NumPy takes a while to import

    predicted, against = list(predicted), None if against is None else list(against)
    with collector_paused():
        pairs = list(paired(gold, predicted))
        return Analysis(
            evaluation_of(pairs),
            f1_interval(pairs, seed),
            [mistake for pair in pairs if pair.wanted != pair.found for mistake in mistakes_in(pair)],
            {} if train is None else seen_and_unseen(pairs, train),
            None if against is None else compare(pairs, list(paired(gold, against)), seed),
            sum(map(len, gold)),
            calibration_of(pairs, predicted),
        )
