"""`semicrf train`."""

import sys
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from semicrf.cli.options import AsJson, Device, Dictionaries, KeptOverlaps, Report, Threads, by_label, reads
from semicrf.cli.output import refuse_to_overwrite
from semicrf.cli.progress import is_first_process, progress_bar
from semicrf.cli.results import learning_curves, show
from semicrf.cli.terminal import harmless
from semicrf.errors import InputError
from semicrf.evaluation import analyse, cross_validate
from semicrf.formats import ReadOptions, read_corpus
from semicrf.spans import Sentence

if TYPE_CHECKING:
    from semicrf.tagging import Tagger
    from semicrf.tagging.options import Progress


@reads
def train(
    corpus: Annotated[list[str], Argument(metavar="TRAIN...", help="Labelled files or folders.")],
    output: Annotated[Path | None, Option("--output", "-o", metavar="DIR", help="The model folder to write.")] = None,
    dev: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Held-out data, to choose when to stop and to balance precision and recall."),
    ] = None,
    model: Annotated[
        str | None,
        Option(metavar="NAME", help="linear (the default) or, with PyTorch, {cnn,lm}-blstm-{crf,gscrf,hscrf,jnt}."),
    ] = None,
    encoder: Annotated[
        str | None,
        Option(metavar="NAME", help="A Hugging Face encoder or its folder, under --model crf, gscrf, hscrf or jnt."),
    ] = None,
    recipe: Annotated[str, Option(metavar="NAME", help="fast, or paper for Ye & Ling's settings.")] = "fast",
    vectors: Annotated[
        Path | None, Option(metavar="FILE", help="Word vectors: GloVe, word2vec text or fastText .vec.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**63 - 1, metavar="N", help="The same seed gives the same model.")] = 0,
    epochs: Annotated[
        int | None, Option(min=1, metavar="N", help="Passes over the data, if not the model's choice.")
    ] = None,
    dictionaries: Dictionaries = None,
    internal_dictionary: Annotated[
        bool, Option("--internal-dictionary", help="Also use a segment's similarity to the training spans.")
    ] = False,
    partial: Annotated[bool, Option("--partial", help="Only some spans are marked; other labels are unknown.")] = False,
    entity_share: Annotated[
        float | None, Option(metavar="P", help="For --partial, the share of tokens in spans. By default, that of dev.")
    ] = None,
    start: Annotated[
        Path | None, Option("--from", metavar="MODEL", help="Go on from this model. The data may bring new labels.")
    ] = None,
    overlaps: KeptOverlaps = None,
    folds: Annotated[
        int | None,
        Option(min=2, metavar="K", help="Cross-validate, keeping each document whole, and print the scores."),
    ] = None,
    as_json: AsJson = False,
    report: Report = None,
    threads: Threads = None,
    device: Device = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the checkpoint of a run that was stopped.")] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Train a tagger on labelled data, or cross-validate."""
    from semicrf import api
    from semicrf.cli.compiling import watch_compiling
    from semicrf.storage import CHECKPOINT, check_destination, remove_checkpoint
    from semicrf.tagging.options import Interrupted

    if output is None and folds is None:
        raise InputError("Name the model folder to write with --output, or cross-validate with --folds.")
    if (report or as_json) and not (dev or folds):
        raise InputError("--report and --json give the scores on held-out data, so they need --dev or --folds.")
    lists = [(label, Path(file).expanduser()) for label, file in by_label("--dictionary", dictionaries)]
    refuse_to_overwrite(report, [*corpus, *(dev or ()), vectors, *(file for _, file in lists)])
    if output is not None:
        check_destination(output)
    sentences, held_out = read_corpus(corpus, reading), read_corpus(dev, reading) if dev else None
    watch_compiling(threads, training=True)
    history: list[Progress] = []

    def fit(sentences: list[Sentence], checkpoint: Path | None = None) -> "Tagger":
        with progress_bar() as shown:

            def follow(now: "Progress") -> None:
                history.append(now)
                shown(now)

            return api.train(
                sentences,
                held_out,
                model,
                seed,
                vectors=vectors,
                encoder=encoder,
                recipe=recipe,
                overlaps=overlaps,
                dictionaries=lists,
                internal_dictionary=internal_dictionary,
                partial=partial,
                entity_share=entity_share,
                start=start,
                epochs=epochs,
                threads=threads,
                device=device,
                checkpoint=checkpoint,
                resume=resume and checkpoint is not None,
                progress=follow,
            )

    if folds:
        numbers = count(1)

        def predict(train: list[Sentence], test: list[Sentence]) -> Iterable[Sentence]:
            print(f"Fold {next(numbers)} of {folds}.", file=sys.stderr)
            return fit(train).tag_many(test, threads=threads)

        show(cross_validate(sentences, folds, predict, seed), as_json, report, f"{', '.join(corpus)} in {folds} folds")
    if output is None:
        return
    checkpoint = output / CHECKPOINT
    try:
        tagger = fit(sentences, checkpoint)
    except Interrupted as interrupt:
        if not is_first_process():
            raise
        interrupt.tagger.save(checkpoint)
        stopped = f"Stopped. {checkpoint} is the best model so far. To go on, run the same command with --resume."
        print(harmless(stopped), file=sys.stderr)
        raise
    if not is_first_process():
        return
    tagger.save(output)
    remove_checkpoint(checkpoint)
    saved = f"Saved a {tagger.model.name} model in {output}. Its labels: {', '.join(tagger.labels)}."
    print(harmless(saved), file=sys.stderr)
    if dev and held_out and not folds and (report or as_json):
        analysis = analyse(held_out, tagger.tag_many(held_out, threads=threads), train=sentences)
        show(analysis, as_json, report, f"{output} on its dev data, {', '.join(dev)}", learning_curves(history))
