"""What every trainer is told, and what it reports as it goes."""

from collections.abc import Callable
from typing import NamedTuple


class Progress(NamedTuple):
    epochs_done: float
    epochs: int  # as planned so far; dev data may add some
    loss: float  # for each sentence, over this epoch so far
    dev_f1: float | None  # at the end of the last whole epoch


class Options(NamedTuple):
    seed: int
    epochs: int | None  # None leaves it to the trainer
    threads: int
    report: Callable[[Progress], None]
