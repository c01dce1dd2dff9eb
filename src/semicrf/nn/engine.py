"""What the layers ask of the kernels, wherever those run."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from semicrf.lattice.arrays import Floats, Parts, Rows
from semicrf.lattice.kernels import Segments
from semicrf.lattice.shapes import Shape


class Scores(NamedTuple):
    """As the arguments of `semicrf.Lattice` with the same names."""

    scores: Tensor | None
    transitions: Tensor | None
    token_scores: Tensor | None = None
    length_scores: Tensor | None = None
    start_scores: Tensor | None = None
    end_scores: Tensor | None = None


SPAN, TRANSITIONS, TOKEN = range(3)  # the parts that can vary by position, in `Scores`
Shapes = Sequence[Shape | None]  # of the gradient that is wanted for each of the scores
Known = Segments | Floats | None  # a path for each row, or a mask that leaves the paths that may be right


class Sums(NamedTuple):
    log_z: Floats
    known: Floats | None  # the score of what is known
    # Of their difference, given a weight for all rows or for each, a factor, and the least precision to give them in.
    gradients: Callable[[Tensor, float, type], list[Tensor | None]]


class Engine(Protocol):
    """The kernels, over one batch of scores. The verbs are those of `lattice.inference`."""

    device: torch.device  # where it works, and where its gradients are

    @property
    def rows(self) -> Rows: ...

    @property
    def parts(self) -> Parts:
        """The scores on the host."""

    def sums(self, known: Known, shapes: Shapes | None) -> Sums: ...

    def path_scores(self, paths: Segments) -> Floats: ...

    def best_paths(self) -> Segments: ...

    def segment_probabilities(self, segments: Segments) -> Floats: ...

    def moved(self, part: int, change: Tensor) -> "Engine":
        """With a float64 `change` added to every cell of one part."""


def precision(inputs: Sequence[Tensor | None]) -> type:
    return np.float64 if torch.float64 in [given.dtype for given in inputs if given is not None] else np.float32


def device_of(inputs: Sequence[Tensor | None]) -> torch.device:
    """That of the scores of spans or of tokens."""
    bulk = inputs[SPAN] if inputs[TOKEN] is None else inputs[TOKEN]
    return torch.device("cpu") if bulk is None else bulk.device


def widened(tensor: Tensor) -> Tensor:
    return tensor.float() if tensor.element_size() < 4 else tensor
