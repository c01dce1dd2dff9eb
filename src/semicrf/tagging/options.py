"""What every trainer is told, what it reports as it goes, and what it returns."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from semicrf.tagging.batch import Model
from semicrf.tagging.decoding import Decoding


class Progress(NamedTuple):
    epochs_done: float
    epochs: int  # as planned so far; dev data may add some
    loss: float  # for each sentence, over this epoch so far
    dev_f1: float | None  # at the end of the last whole epoch


class Trained(NamedTuple):
    model: Model
    decoders: dict[str, Decoding]  # the first is the default


class Options(NamedTuple):
    """As the arguments of `semicrf.train` with the same names."""

    model: str
    seed: int
    epochs: int | None  # None leaves it to the trainer
    threads: int
    report: Callable[[Progress], None]
    recipe: str = "fast"
    encoder: str | None = None
    device: str | None = None
    checkpoint: Path | None = None
    resume: bool = False
    start: Trained | None = None
    only_clues: bool = False  # the tokens are blank, so `linear` needs no templates


class Interrupted(KeyboardInterrupt):
    """Ctrl-C in training. `tagger` is the best one so far."""

    tagger: Any = None

    def __init__(self, trained: Trained) -> None:
        super().__init__()
        self.trained = trained
