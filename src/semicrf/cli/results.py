"""Prints scores as a table or as JSON, and writes the report."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from semicrf.cli.output import write
from semicrf.cli.terminal import print_table
from semicrf.evaluation import Analysis, Score, line_chart
from semicrf.evaluation.report import report_page

if TYPE_CHECKING:
    from semicrf.tagging.options import Progress


def _rows(scores: Mapping[str, Score]) -> list[list[str]]:
    return [
        [name, *(f"{100 * ratio:.2f}" for ratio in (s.precision, s.recall, s.f1)), str(s.gold), str(s.predicted)]
        for name, s in scores.items()
    ]


def learning_curves(history: Sequence["Progress"]) -> dict[str, str]:
    """Charts for the report, with a point for each whole epoch."""
    epochs = [now for now in history if now.epochs_done == int(now.epochs_done)]
    curves = {
        "loss": [(now.epochs_done, now.loss) for now in epochs],
        "dev F1": [(now.epochs_done, 100 * now.dev_f1) for now in epochs if now.dev_f1 is not None],
    }
    return {f"Training: {name}": line_chart({name: points}, "epoch", name) for name, points in curves.items() if points}


def show(
    analysis: Analysis, as_json: bool, report: Path | None, title: str, charts: Mapping[str, str] | None = None
) -> None:
    """`title` says in the report what was scored. `charts` are added to it."""
    if as_json:
        print(json.dumps(analysis.to_dict(), indent=2))
    else:
        total = analysis.evaluation
        lengths = {f"length {name}": score for name, score in total.lengths.items()}
        sections = map(_rows, [total.labels, dict[str, Score](all=total), lengths, analysis.phrases])
        print_table(("label", "precision", "recall", "F1", "gold", "predicted"), *sections)
        print(*analysis.summary(), sep="\n")
    if report is not None:
        write(report_page(analysis, title, charts), report)
