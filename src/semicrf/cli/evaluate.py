"""`semicrf evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from semicrf import evaluation
from semicrf.cli.loading import open_tagger
from semicrf.cli.terminal import harmless
from semicrf.formats.columns import read_corpus


def _print_table(result: evaluation.Evaluation) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    def cells(score: evaluation.Score) -> list[str]:
        return [f"{100 * ratio:.2f}" for ratio in (score.precision, score.recall, score.f1)] + [
            str(score.gold),
            str(score.predicted),
        ]

    headings = ("precision", "recall", "F1", "gold", "predicted")
    columns = [
        Column(name, total, justify="right", no_wrap=True) for name, total in zip(headings, cells(result), strict=True)
    ]
    table = Table(Column("label", "all", overflow="fold"), *columns, box=box.SIMPLE, show_footer=True, show_edge=False)
    for label, score in result.labels.items():
        table.add_row(harmless(label), *cells(score))
    Console(markup=False, emoji=False, highlight=False).print(table)


def evaluate(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model folder.")],
    gold: Annotated[str, Argument(metavar="GOLD", help="A column file with the right tags.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON, with scores from 0 to 1.")] = False,
    threads: Annotated[int | None, Option(min=1, metavar="N", help="By default, one for each core.")] = None,
) -> None:
    """Tag labelled sentences, and print precision, recall and F1 for each label."""
    tagger, sentences = open_tagger(model, threads), read_corpus(gold)
    result = evaluation.evaluate(sentences, tagger.tag_many(sentences, probabilities=False, threads=threads))
    if as_json:
        print(json.dumps(result.to_dict(), indent=2))
    else:
        _print_table(result)
