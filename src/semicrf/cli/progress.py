"""Shows how training goes."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from semicrf.tagging.options import Progress


def is_first_process() -> bool:
    """Of those that `torchrun` starts, only the first speaks and saves."""
    return "TORCHELASTIC_RUN_ID" not in os.environ or os.environ.get("RANK", "0") == "0"


@contextmanager
def progress_bar() -> Iterator[Callable[["Progress"], None]]:
    """A bar on a terminal, and in a log a line for each epoch."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True, quiet=not is_first_process())
    columns = (progress.BarColumn(), progress.TextColumn("{task.description}"), progress.TimeElapsedColumn())
    with progress.Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("preparing", total=None)

        def report(now: "Progress") -> None:
            status = f"epoch {int(now.epochs_done)}/{now.epochs}  loss {now.loss:.3f}"
            status += "" if now.dev_f1 is None else f"  dev F1 {100 * now.dev_f1:.2f}"
            bar.update(task, completed=now.epochs_done, total=now.epochs, description=status)
            if not (console.is_terminal or console.quiet) and now.epochs_done == int(now.epochs_done):
                print(status, file=sys.stderr)

        yield report
