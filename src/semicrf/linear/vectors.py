"""Word vectors as the `linear` model keeps them: centred, of one length, and a byte to a number."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from semicrf.compiled.lanes import padded
from semicrf.formats.vectors import WordVectors
from semicrf.lattice.arrays import Floats
from semicrf.linear.words import Words
from semicrf.tagging.batch import Batch
from semicrf.text import composed

_LENGTH = 3.0
_WORDS_TO_CENTRE_BY = 50_000
DIMENSIONS_AT_ONCE = 4

NO_VECTORS = np.zeros((0, 0), np.float32)


class Vectors:
    def __init__(self, words: list[str], values: NDArray[np.int8]) -> None:
        self.words, self.values = words, values
        self.dimensions = padded(values.shape[1], DIMENSIONS_AT_ONCE)
        self._rows = dict(zip(words, range(len(words)), strict=True))

    @classmethod
    def of(cls, given: WordVectors) -> Self:
        values = given.values - given.values[:_WORDS_TO_CENTRE_BY].mean(axis=0)
        values *= 127 / np.maximum(np.maximum(values.max(axis=1), -values.min(axis=1)), 1e-30)[:, None]
        return cls(given.words, np.rint(values, out=values).astype(np.int8))

    def of_words(self, words: Words, batch: Batch) -> Floats:
        """[word, dimension]: its own vector, or else that of its lower case, or else zeros."""
        row_of = self._rows.get
        spelt = map(composed, map(batch.tokens.__getitem__, words.first_tokens.tolist()))
        rows = np.array(
            [row if (row := row_of(word)) is not None else row_of(word.lower(), -1) for word in spelt], np.int64
        )
        vectors = np.zeros((len(rows), self.dimensions), np.float32)
        vectors[:, : self.values.shape[1]] = self.values[rows]
        lengths = np.sqrt(np.einsum("wd,wd->w", vectors, vectors))
        vectors *= (_LENGTH * (rows >= 0) / np.maximum(lengths, 1)).astype(np.float32)[:, None]
        return vectors
