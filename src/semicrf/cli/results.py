"""Prints scores as a table or as JSON, and writes the report."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from semicrf.cli.output import write
from semicrf.cli.terminal import print_table
from semicrf.evaluation import Analysis, Score
from semicrf.evaluation.report import report_page


def _rows(scores: Mapping[str, Score]) -> list[list[str]]:
    return [
        [name, *(f"{100 * ratio:.2f}" for ratio in (s.precision, s.recall, s.f1)), str(s.gold), str(s.predicted)]
        for name, s in scores.items()
    ]


def show(
    analysis: Analysis,
    as_json: bool,
    report: Path | None,
    title: str,
    *,
    charts: Mapping[str, str] | None = None,
    more: Mapping[str, Any] | None = None,
) -> None:
    """`title` says in the report what was scored. `charts` are added to the report, and `more` to the JSON."""
    if as_json:
        print(json.dumps({**analysis.to_dict(), **(more or {})}, indent=2))
    else:
        total = analysis.evaluation
        lengths = {f"length {name}": score for name, score in total.lengths.items()}
        sections = map(_rows, [total.labels, dict[str, Score](all=total), lengths, analysis.phrases])
        print_table(("label", "precision", "recall", "F1", "gold", "predicted"), *sections)
        print(*analysis.summary(), sep="\n")
    if report is not None:
        write(report_page(analysis, title, charts), report)
