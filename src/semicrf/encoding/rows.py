"""Takes a batch's rows in groups, as the inputs of an encoder."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from semicrf.lattice.arrays import Ints
from semicrf.storage import Saved
from semicrf.tagging.batch import Batch

Inputs = tuple[NDArray[Any], ...]
ROWS_AT_ONCE, TOKENS_AT_ONCE = 128, 2000  # in tagging


class Numbered(Protocol):
    """A whole batch as numbers, from which the inputs for any of its rows can be taken."""

    def groups(self, random: np.random.Generator | None, most_rows: int, most_tokens: int) -> list[Ints]:
        """The rows that have tokens, in groups to be taken together. Their number does not depend on `random`."""

    def take(self, rows: Ints, *, alone: bool = False) -> Inputs:
        """The arguments of the encoder's `forward`. With `alone`, no row sees its document."""

    def pieces(self) -> Iterator[tuple[Inputs, Ints]]:
        """The whole batch for tagging: inputs, and the position in the batch of each state they give, or -1."""


class Reader(Protocol):
    """A vocabulary of words or of subwords."""

    def read(self, batch: Batch) -> Numbered: ...

    def saved(self) -> Saved: ...


def positions_of(batch: Batch, rows: Ints) -> Ints:
    """[row, position]: where it is in the batch. Padding repeats the row's last token."""
    lengths = batch.lengths[rows, None]
    return batch.firsts[rows, None] + np.minimum(np.arange(lengths.max()), lengths - 1)


def real_positions(batch: Batch, rows: Ints) -> Ints:
    """Likewise, with -1 for padding."""
    positions = positions_of(batch, rows)
    return np.where(np.arange(positions.shape[1]) < batch.lengths[rows, None], positions, -1)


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
