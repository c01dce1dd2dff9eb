"""Clues: named numbers on tokens or on segments, for which a model learns weights."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from semicrf.compiled.decorators import kernel
from semicrf.compiled.tables import Table, table_of
from semicrf.knowledge.names import Names, joined
from semicrf.lattice.arrays import Floats, Ints

# The longest segment that has features as a whole. Longer ones have their tokens' features.
SEGMENT_TOKENS = 6


class Clues(NamedTuple):
    """A cell is a token's position in its batch, or a segment's first position * SEGMENT_TOKENS + length - 1."""

    names: list[str]
    cells: Ints  # [clue]
    which: Ints  # [clue]: its name
    values: Floats  # [clue]

    @classmethod
    def flags(cls, names: list[str], cells: Ints, which: Ints) -> Self:
        return cls(names, cells, which, np.ones(len(cells), np.float32))

    @classmethod
    def joined(cls, several: Sequence["Clues"]) -> Self:
        before = accumulate((len(clues.names) for clues in several), initial=0)
        return cls(
            [name for clues in several for name in clues.names],
            np.concatenate([np.zeros(0, np.int64), *(clues.cells for clues in several)]),
            np.concatenate([np.zeros(0, np.int64), *(c.which + n for c, n in zip(several, before, strict=False))]),
            np.concatenate([np.zeros(0, np.float32), *(clues.values for clues in several)]),
        )

    def moved(self, by: int) -> "Clues":
        """Less those that would come before cell 0."""
        kept = self.cells >= -by
        return Clues(self.names, self.cells[kept] + by, self.which[kept], self.values[kept])


class BatchClues(NamedTuple):
    tokens: Clues
    segments: Clues

    @classmethod
    def joined(cls, several: Sequence["BatchClues"]) -> Self:
        return cls(Clues.joined([own.tokens for own in several]), Clues.joined([own.segments for own in several]))

    def moved(self, tokens: int) -> "BatchClues":
        return BatchClues(self.tokens.moved(tokens), self.segments.moved(tokens * SEGMENT_TOKENS))


NO_CLUES = Clues.joined([])


class Sparse(NamedTuple):
    """Clues by cell, as a model's numbers: those of a cell are at `bounds[cell]:bounds[cell + 1]`."""

    bounds: Ints
    numbers: NDArray[np.int32]
    values: Floats


NO_SPARSE = Sparse(np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32))


@kernel
def _sort_by_cell(
    cells: Ints, which: Ints, values: Floats, first: int, bounds: Ints, numbers: Ints, kept: Floats
) -> int:
    """`bounds` comes in as zeros, with one to spare at its end. A clue whose `which` is -1 is left out."""
    for clue in range(len(cells)):
        bounds[cells[clue] + 2] += which[clue] >= 0
    for cell in range(2, len(bounds)):
        bounds[cell] += bounds[cell - 1]
    for clue in range(len(cells)):
        if which[clue] >= 0:
            place = bounds[cells[clue] + 1]
            numbers[place], kept[place] = first + which[clue], values[clue]
            bounds[cells[clue] + 1] += 1
    return int(bounds[-1])


class Numbering:
    """The clues that a model has weights for, in order."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names = list(dict.fromkeys(names))
        self._last: tuple[list[str], Ints] = [], np.zeros(0, np.int64)

    @cached_property
    def table(self) -> Table:
        return table_of(Names(joined(self.names), len(self.names)).keys)

    def __len__(self) -> int:
        return len(self.names)

    def _numbers(self, names: list[str]) -> Ints:
        """A dictionary's clues have the same names in every batch."""
        if names != (last := self._last)[0]:
            self._last = last = names, Names(joined(names), len(names)).found_in(self.table)
        return last[1]

    def by_cell(self, clues: Clues, cells: int, first: int = 0) -> Sparse:
        """Numbered from `first`. Clues of other names are left out."""
        room = len(clues.cells)
        which = clues.which if clues.names is self.names else self._numbers(clues.names)[clues.which]
        sparse = Sparse(np.zeros(cells + 2, np.int64), np.empty(room, np.int32), np.empty(room, np.float32))
        count = _sort_by_cell(clues.cells, which, clues.values, first, *sparse)
        return Sparse(sparse.bounds[:-1], sparse.numbers[:count], sparse.values[:count])
