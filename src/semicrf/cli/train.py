"""`semicrf train`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from semicrf.cli.progress import progress_bar
from semicrf.cli.terminal import announce_compiling, harmless


def train(
    corpus: Annotated[str, Argument(metavar="TRAIN", help="A column file: a token and its tag on each line.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The model folder to write.")],
    dev: Annotated[
        str | None,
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
    threads: Annotated[int | None, Option(min=1, metavar="N", help="By default, one for each core.")] = None,
    device: Annotated[
        str | None,
        Option(metavar="NAME", help="For a neural model: cpu, cuda:1, ... By default, a GPU if there is one."),
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the checkpoint of a run that was stopped.")] = False,
) -> None:
    """Train a tagger on labelled sentences."""
    from semicrf import api
    from semicrf.storage import CHECKPOINT, check_destination, remove_checkpoint
    from semicrf.tagging.options import Interrupted

    check_destination(output)
    announce_compiling()
    checkpoint = output / CHECKPOINT
    try:
        with progress_bar() as report:
            tagger = api.train(
                corpus,
                dev,
                model,
                seed,
                vectors=vectors,
                encoder=encoder,
                recipe=recipe,
                epochs=epochs,
                threads=threads,
                device=device,
                checkpoint=checkpoint,
                resume=resume,
                progress=report,
            )
    except Interrupted as interrupt:
        interrupt.tagger.save(checkpoint)
        stopped = f"Stopped. {checkpoint} is the best model so far. To go on, run the same command with --resume."
        print(harmless(stopped), file=sys.stderr)
        raise
    tagger.save(output)
    remove_checkpoint(checkpoint)
    saved = f"Saved a {tagger.model.name} model in {output}. Its labels: {', '.join(tagger.labels)}."
    print(harmless(saved), file=sys.stderr)
