"""An analysis as one HTML page."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from semicrf.evaluation.analysis import Analysis
from semicrf.evaluation.calibration import Calibration
from semicrf.evaluation.charts import Point, line_chart
from semicrf.evaluation.mistakes import BOUNDARY, LABEL, MISSED, SPURIOUS, Mistake
from semicrf.evaluation.pairs import Mention, pieces_of
from semicrf.marking import Mark
from semicrf.pages import render

MOST_ERRORS = 20_000
_CURVE_POINTS = 300
_CONTEXT = 40  # tokens on each side of an error


class _Shown(NamedTuple):
    kind: str
    labels: list[int]  # their numbers, from 1
    place: str
    text: str
    gold: list[Mark]
    predicted: list[Mark]


def _in_context(mistakes: Sequence[Mistake], numbers: dict[str, int]) -> Iterator[_Shown]:
    for _, group in groupby(mistakes, key=lambda mistake: id(mistake.pair)):
        together = list(group)
        pair = together[0].pair
        text, offsets, source = pair.sentence.text, pair.sentence.offsets, pair.sentence.source
        for kind, _, gold, predicted in together:
            both = [mention for mention in (gold, predicted) if mention]
            first, last = pair.tokens(min(mention[0] for mention in both), max(mention[1] for mention in both))
            left = offsets[first - _CONTEXT][0] if first > _CONTEXT else 0
            right = offsets[last + _CONTEXT - 1][1] if last + _CONTEXT < len(offsets) else len(text)
            before, after = "… " * (left > 0), " …" * (right < len(text))
            sides = [
                [_mark(mention, None if pair.by_character else offsets, len(before) - left)] if mention else []
                for mention in (gold, predicted)
            ]
            place = str(source.of_token(first)) if source else ""
            yield _Shown(
                kind, [numbers[mention[2]] for mention in both], place, before + text[left:right] + after, *sides
            )


def _mark(mention: Mention, offsets: list[tuple[int, int]] | None, shift: int) -> Mark:
    pieces = [(offsets[a][0], offsets[b - 1][1]) if offsets else (a, b) for a, b in pieces_of(mention)]
    return Mark(tuple((start + shift, end + shift) for start, end in pieces), mention[2])


def confusion(analysis: Analysis) -> list[tuple[str, list[int]]]:
    """For each gold label, its spans by predicted label, with a wrong boundary, and missed. Last, the spurious."""
    labels = analysis.evaluation.labels
    counts = Counter(
        (kind, gold and gold[2], predicted[2] if predicted and kind != BOUNDARY else None)
        for kind, _, gold, predicted in analysis.mistakes
    )
    rows = [
        (gold, [score.correct if label == gold else counts[LABEL, gold, label] for label in labels])
        for gold, score in labels.items()
    ]
    rows = [(gold, [*row, counts[BOUNDARY, gold, None], counts[MISSED, gold, None]]) for gold, row in rows]
    return [*rows, (SPURIOUS, [*(counts[SPURIOUS, None, label] for label in labels), 0, 0])]


def _probability_charts(calibration: Calibration, gold: int) -> dict[str, str]:
    shares: dict[str, list[Point]] = {
        "predicted": [(each.probability, each.right) for each in calibration.bins()],
        "ideal": [(0, 0), (1, 1)],
    }
    curve = [(100 * recall, 100 * precision) for recall, precision in calibration.curve(gold)]
    thinned = curve[:: -(len(curve) // _CURVE_POINTS + 1)][::-1]
    return {
        "Reliability": line_chart(shares, "probability", "share of spans that are right", dashed=["ideal"]),
        "Precision and recall, from the surest span on": line_chart(
            {"curve": thinned}, "recall", "precision", x_range=(0, 100)
        ),
    }


def report_page(analysis: Analysis, title: str, charts: Mapping[str, str] | None = None) -> Iterator[str]:
    """The page in pieces. `charts` are more results of `line_chart`, by their headings."""
    labels, lengths = list(analysis.evaluation.labels), analysis.evaluation.lengths
    ticks = {float(name.rstrip("+")): name for name, score in lengths.items() if score.gold}
    points = [(x, 100 * lengths[name].f1) for x, name in ticks.items()]
    by_length = line_chart({"F1": points}, "tokens in the span", "F1", x_ticks=ticks, y_range=(0, 100))
    gold, calibration = analysis.evaluation.gold, analysis.calibration
    by_probability = _probability_charts(calibration, gold) if calibration else {}
    return render(
        "report.html",
        labels,
        title=title,
        analysis=analysis,
        charts={"F1 by length": by_length, **by_probability, **(charts or {})},
        confusion=confusion(analysis),
        errors=_in_context(analysis.mistakes[:MOST_ERRORS], {label: number for number, label in enumerate(labels, 1)}),
        left_out=max(len(analysis.mistakes) - MOST_ERRORS, 0),
    )
