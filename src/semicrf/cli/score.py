"""`semicrf score`."""

from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

from semicrf.cli.options import AsJson, Report, TrainingData, reads
from semicrf.cli.output import refuse_to_overwrite
from semicrf.cli.results import show
from semicrf.evaluation import analyse
from semicrf.formats import ReadOptions, read_corpus
from semicrf.formats.reading import read_tag_pairs


@reads
def score(
    gold: Annotated[
        str, Argument(metavar="GOLD", help="The right spans. Alone, its last two columns are right and predicted tags.")
    ],
    predicted: Annotated[str | None, Argument(metavar="[PREDICTED]", help="The same sentences, as tagged.")] = None,
    train: TrainingData = None,
    against: Annotated[
        str | None, Option(metavar="FILE", help="Another system's predictions, for a paired test.")
    ] = None,
    as_json: AsJson = False,
    report: Report = None,
    *,
    reading: ReadOptions,
) -> None:
    """Compare any system's predictions with the right spans."""
    refuse_to_overwrite(report, [gold, predicted, *(train or ()), against])
    if predicted is None:
        right, found, accuracy = read_tag_pairs(gold, reading)
    else:
        right, found, accuracy = read_corpus(gold, reading), read_corpus(predicted, reading), None
    seen, other = (read_corpus(paths, reading) if paths else None for paths in (train, against))
    analysis = replace(analyse(right, found, train=seen, against=other), accuracy=accuracy)
    show(analysis, as_json, report, gold if predicted is None else f"{predicted} against {gold}")
