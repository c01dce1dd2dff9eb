"""What a trainer reports as it goes."""

from collections.abc import Callable
from typing import NamedTuple


class Progress(NamedTuple):
    epochs_done: float
    epochs: int  # with dev data, training may stop sooner
    loss: float  # for each sentence, over this epoch so far
    dev_f1: float | None  # at the end of the last whole epoch


Report = Callable[[Progress], None]
