"""Numbers a batch's clues, after the `linear` model's own features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semicrf.knowledge.clues import NO_SPARSE, SEGMENT_TOKENS, Numbering, Sparse
from semicrf.tagging.batch import Batch


class NumberedClues(NamedTuple):
    tokens: Sparse
    segments: Sparse


NO_NUMBERED_CLUES = NumberedClues(NO_SPARSE, NO_SPARSE)


class ClueNumbering:
    """For tokens and then for segments: the clues, the number of the first, and what divides each one's values."""

    def __init__(self, numberings: Sequence[Numbering], firsts: Sequence[int]) -> None:
        self.numberings, self.firsts = numberings, firsts
        self.ends = [first + len(numbering) for first, numbering in zip(firsts, numberings, strict=True)]
        self.scales = [np.ones(len(numbering), np.float32) for numbering in numberings]
        self._scaled = False

    def of(self, batch: Batch) -> NumberedClues | None:
        if batch.clues is None:
            return None
        found = []
        for at, cells in enumerate((len(batch.tokens), len(batch.tokens) * SEGMENT_TOKENS)):
            found.append(sparse := self.numberings[at].by_cell(batch.clues[at], cells, self.firsts[at]))
            if self._scaled:
                sparse.values[:] /= self.scales[at][sparse.numbers - self.firsts[at]]
        return NumberedClues(*found)

    def scale_to(self, batch: Batch) -> NumberedClues | None:
        """Bring each clue's largest value there to 1, since one size of step serves them all."""
        for at, sparse in enumerate(found := self.of(batch) or ()):
            if (abs(sparse.values) != 1).any():
                self._scaled, largest = True, np.zeros_like(self.scales[at])
                np.maximum.at(largest, sparse.numbers - self.firsts[at], abs(sparse.values))
                self.scales[at][largest > 0] = largest[largest > 0]
        return self.of(batch) if self._scaled else found or None
