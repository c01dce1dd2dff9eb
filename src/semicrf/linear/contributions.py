"""What each feature of the `linear` model adds to the score of a span."""

from collections import Counter

import numpy as np

from semicrf.knowledge.clues import SEGMENT_TOKENS, Sparse
from semicrf.lattice.arrays import Floats, Ints
from semicrf.lattice.segments import roles_of
from semicrf.linear.model import LinearModel
from semicrf.linear.templates import REACH
from semicrf.spans import named_labels
from semicrf.tagging.batch import Batch


class Contributions:
    def __init__(self, model: LinearModel, batch: Batch) -> None:
        self._model, self._batch = model, batch
        self._features, self._clues, self._vectors = model.read(batch)

    def _named(self, level: str, numbers: Ints, clues: Sparse | None, cell: int, weights: Floats) -> dict[str, float]:
        values = np.ones(len(numbers))
        if clues:
            own = slice(*clues.bounds[cell : cell + 2])
            numbers, values = np.append(numbers, clues.numbers[own]), np.append(values, clues.values[own])
        distinct, places = np.unique(numbers[numbers > 0], return_inverse=True)
        scores = np.bincount(places, values[numbers > 0]) * weights[distinct]
        return dict(zip(self._model.names(level, distinct), scores.tolist(), strict=True))

    def of(self, row: int, start: int, end: int, label: int) -> dict[str, float]:
        """By name, for the tokens and the segment at these positions of the batch, which are in `row`."""
        found: Counter[str] = Counter()
        weights, features, clues, batch = self._model.weights, self._features, self._clues, self._batch
        for token, role in enumerate(roles_of(end - start), start):
            word, column = features.word_of_token[token], role * len(named_labels(self._model.labels)) + label
            spellings = features.of_words[features.word_bounds[word] : features.word_bounds[word + 1]]
            numbers = np.append(spellings, features.of_tokens[token])
            own = self._named("token", numbers, clues.tokens if clues else None, token, weights.token[:, column])
            for offset, dense in enumerate(weights.dense, -REACH):
                if 0 <= token + offset - batch.firsts[row] < batch.lengths[row]:
                    vector = self._vectors[features.word_of_token[token + offset]]
                    own[f"vector[{offset}]"] = float(vector @ dense[:, column])
            found.update({f"{batch.tokens[token]!r}: {name}": score for name, score in own.items()})
        if (k := end - start - 1) < SEGMENT_TOKENS:
            numbers, cell = features.of_segments[start, k], start * SEGMENT_TOKENS + k
            found.update(
                self._named("segment", numbers, clues.segments if clues else None, cell, weights.segment[:, label])
            )
        return dict(found)
