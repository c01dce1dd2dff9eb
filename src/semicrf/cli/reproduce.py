"""`semicrf reproduce`."""

import re
import sys
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from semicrf.cli.options import Threads
from semicrf.cli.progress import progress_bar
from semicrf.cli.terminal import harmless
from semicrf.errors import InputError

_LAST_SEED = 9999


def _numbers(option: str, text: str, lowest: int, highest: int) -> list[int]:
    numbers: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", part)
        if not match or not lowest <= int(match[1]) <= int(match[2] or match[1]) <= highest:
            raise InputError(f"{option} is {text!r}; expected numbers from {lowest} to {highest}, as in 1,3-6.")
        numbers += range(int(match[1]), int(match[2] or match[1]) + 1)
    return numbers


def reproduce(
    train: Annotated[Path, Argument(help="CoNLL-2003's eng.train.")],
    dev: Annotated[Path, Argument(help="Its eng.testa.")],
    test: Annotated[Path, Argument(help="Its eng.testb.")],
    vectors: Annotated[Path, Option(metavar="FILE", exists=True, dir_okay=False, help="GloVe 6B 100d.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for runs, tables and plots.")],
    rows: Annotated[str, Option(metavar="LIST", help="Rows of the paper's Table 1, such as 1,3-6.")] = "1-12",
    seeds: Annotated[str, Option(metavar="LIST", help="The paper has ten runs of each: 0-9.")] = "0-2",
    recipe: Annotated[str, Option(metavar="NAME", help="fast, or paper for Ye & Ling's settings.")] = "fast",
    epochs: Annotated[int | None, Option(min=1, metavar="N", help="If not the recipe's number.")] = None,
    threads: Threads = None,
    device: Annotated[str | None, Option(metavar="NAME", help="By default, a GPU if there is one.")] = None,
) -> None:
    """Run Ye & Ling's experiments and print their tables. Run it again to go on, or to add rows and seeds."""
    from semicrf.cli.compiling import watch_compiling
    from semicrf.reproduce.published import ROWS
    from semicrf.reproduce.runs import Experiment
    from semicrf.reproduce.tables import plots, tables

    asked = _numbers("--rows", rows, 1, len(ROWS)), _numbers("--seeds", seeds, 0, _LAST_SEED)
    experiment = Experiment(output, train, dev, test, vectors, recipe, epochs)
    missing = experiment.missing(*asked)
    watch_compiling(threads, training=True)
    for number, (model, seed) in enumerate(missing, 1):
        print(f"Run {number} of {len(missing)}: {model}, seed {seed}.", file=sys.stderr)
        began = time.monotonic()
        with progress_bar() as report:
            experiment.run(model, seed, threads, device, report)
        print(f"It took {(time.monotonic() - began) / 60:.1f} minutes.", file=sys.stderr)
    results = experiment.results()
    files = {"tables.md": tables(results, recipe), **plots(results)}
    for name, text in files.items():
        (output / name).write_text(text, "utf-8")
    print(files["tables.md"], end="")
    print(harmless(f"Wrote {', '.join(files)} in {output}."), file=sys.stderr)
