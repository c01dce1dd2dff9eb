"""`semicrf evaluate`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from semicrf.cli.loading import open_tagger
from semicrf.cli.options import AsJson, Decoder, Device, Report, Threads, TrainingData, reads
from semicrf.cli.output import files_of_model, refuse_to_overwrite
from semicrf.cli.results import show
from semicrf.evaluation import analyse
from semicrf.formats import ReadOptions, read_corpus
from semicrf.spans import Sentence


@reads
def evaluate(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model folder.")],
    gold: Annotated[list[str], Argument(metavar="GOLD...", help="Files or folders with the right spans.")],
    train: TrainingData = None,
    against: Annotated[
        Path | None, Option(metavar="MODEL|FILE", help="Another model, or its predictions, for a paired test.")
    ] = None,
    as_json: AsJson = False,
    report: Report = None,
    decoder: Decoder = None,
    device: Device = None,
    threads: Threads = None,
    *,
    reading: ReadOptions,
) -> None:
    """Tag labelled data, and print precision, recall and F1 for each label and length."""
    refuse_to_overwrite(report, [*files_of_model(model), *gold, *(train or ()), against])
    tagger, sentences = open_tagger(model, threads, decoder, device), read_corpus(gold, reading.with_attributes())
    other: Iterable[Sentence] | None = None
    if against and (against / "model.json").is_file():
        other = open_tagger(against, threads, None, device).tag_many(sentences, probabilities=False, threads=threads)
    elif against:
        other = read_corpus(against)
    seen = read_corpus(train, reading) if train else None
    analysis = analyse(sentences, tagger.tag_many(sentences, threads=threads), train=seen, against=other)
    show(analysis, as_json, report, f"{model} on {', '.join(gold)}")
