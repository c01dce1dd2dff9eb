"""`semicrf train`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from semicrf.cli.terminal import announce_compiling, harmless

if TYPE_CHECKING:
    from semicrf.tagging.options import Progress


@contextmanager
def _progress_bar() -> Iterator[Callable[["Progress"], None]]:
    """A bar on a terminal, and in a log a line for each epoch."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (progress.BarColumn(), progress.TextColumn("{task.description}"), progress.TimeElapsedColumn())
    with progress.Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("preparing", total=None)

        def report(now: "Progress") -> None:
            status = f"epoch {int(now.epochs_done)}/{now.epochs}  loss {now.loss:.3f}"
            status += "" if now.dev_f1 is None else f"  dev F1 {100 * now.dev_f1:.2f}"
            bar.update(task, completed=now.epochs_done, total=now.epochs, description=status)
            if not console.is_terminal and now.epochs_done == int(now.epochs_done):
                print(status, file=sys.stderr)

        yield report


def train(
    corpus: Annotated[str, Argument(metavar="TRAIN", help="A column file: a token and its tag on each line.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The model folder to write.")],
    dev: Annotated[
        str | None,
        Option(metavar="FILE", help="Held-out data, to choose when to stop and to balance precision and recall."),
    ] = None,
    model: Annotated[str, Option(metavar="NAME", help="linear, or cnn-blstm-hscrf, which needs PyTorch.")] = "linear",
    vectors: Annotated[
        Path | None, Option(metavar="FILE", help="Word vectors: GloVe, word2vec text or fastText .vec.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**63 - 1, metavar="N", help="The same seed gives the same model.")] = 0,
    epochs: Annotated[
        int | None, Option(min=1, metavar="N", help="Passes over the data, if not the model's choice.")
    ] = None,
    threads: Annotated[int | None, Option(min=1, metavar="N", help="By default, one for each core.")] = None,
) -> None:
    """Train a tagger on labelled sentences."""
    from semicrf import api
    from semicrf.storage import check_destination

    check_destination(output)
    announce_compiling()
    with _progress_bar() as report:
        tagger = api.train(corpus, dev, model, seed, vectors=vectors, epochs=epochs, threads=threads, progress=report)
    tagger.save(output)
    print(harmless(f"Saved a {model} model in {output}. Its labels: {', '.join(tagger.labels)}."), file=sys.stderr)
