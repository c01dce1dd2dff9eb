"""What the network needs from an encoder."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from semicrf.lattice.arrays import Ints
from semicrf.storage import Saved
from semicrf.tagging.batch import Batch


class Encoding(NamedTuple):
    states: Tensor  # [row, position, size]
    loss: Tensor | float = 0.0  # of the encoder's own, in training


class Numbered(Protocol):
    """A whole batch as numbers, from which the inputs for any of its rows can be taken."""

    def groups(self, random: np.random.Generator | None, most_rows: int, most_tokens: int) -> list[Ints]:
        """The rows that have tokens, in groups to be taken together. Their number does not depend on `random`."""

    def take(self, rows: Ints, *, alone: bool = False) -> tuple[NDArray[Any], ...]:
        """The arguments of the encoder's `forward`. With `alone`, no row sees its document."""


class Encoder(nn.Module):
    """Its `forward` gives an `Encoding`. Padding reaches no real token's state, so a batch changes no result."""

    size: int

    def number(self, batch: Batch) -> Numbered:
        raise NotImplementedError

    def pretrained(self) -> list[nn.Parameter]:
        """The weights that learn slowly."""
        raise NotImplementedError

    def saved(self) -> Saved:
        """What it takes to build the encoder again, other than its weights."""
        raise NotImplementedError


def positions_of(batch: Batch, rows: Ints) -> Ints:
    """[row, position]: where it is in the batch. Padding repeats the row's last token."""
    lengths = batch.lengths[rows, None]
    return batch.firsts[rows, None] + np.minimum(np.arange(lengths.max()), lengths - 1)


def group_by_length(lengths: Ints, random: np.random.Generator | None, most: int, most_tokens: int) -> list[Ints]:
    """The indices of the lengths other than 0, in groups of similar length."""
    order = np.arange(len(lengths)) if random is None else random.permutation(len(lengths))
    order = order[np.argsort(-lengths[order], kind="stable")]
    order = order[lengths[order] > 0]
    groups, first = [], 0
    while first < len(order):
        size = min(most, max(most_tokens // int(lengths[order[first]]), 1))
        groups.append(order[first : first + size])
        first += size
    return groups
