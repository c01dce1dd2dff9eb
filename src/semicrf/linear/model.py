"""The `linear` model: a hybrid semi-Markov CRF over features of tokens and of whole segments."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semicrf.compiled.lanes import LANES, WIDE_LANES, aligned_zeros, padded
from semicrf.errors import InputError
from semicrf.lattice.arrays import ROLES, Floats, Parts, pad_labels
from semicrf.linear.attributes import find_attributes
from semicrf.linear.features import Extractor, Index
from semicrf.linear.lexicon import lexicon_of
from semicrf.linear.naming import feature_names
from semicrf.linear.packing import LEVELS
from semicrf.linear.scoring import Weights, score
from semicrf.linear.templates import PARTS, REACH, compile_templates, text_parts
from semicrf.linear.vectors import NO_VECTORS, Vectors
from semicrf.linear.words import find_words, hash_strings
from semicrf.spans import named_labels
from semicrf.storage import Saved, check_shapes, unpack_strings
from semicrf.tagging.batch import Batch


def _widened(values: NDArray[Any], shape: tuple[int, ...], first_row: int = 0) -> Floats:
    result = aligned_zeros(shape, np.float32)
    result[first_row:][tuple(map(slice, values.shape))] = values
    return result


class LinearModel:
    name = "linear"
    threaded = False

    def __init__(self, labels: list[str], saved: Saved) -> None:
        self.labels, self._saved = labels, saved
        self._named = len(named_labels(labels))
        settings, arrays = saved
        cells = len(ROLES) * self._named
        check_shapes(
            arrays,
            lexicon_phrases=("entries", "L"),
            lexicon_facts=(len(arrays["lexicon_phrases"]) + 1, 5),
            moves=(len(labels) + 3 + arrays["lexicon_phrases"].shape[1], len(labels)),
            token_values=("tokens", PARTS),
            token_weights=("tokens", cells),
            segment_values=("segments", PARTS),
            segment_weights=("segments", self._named),
            **(
                {"vectors": ("words", "size"), "vector_weights": (2 * REACH + 1, "size", cells)}
                if "vectors" in arrays
                else {}
            ),
        )
        self._templates = [tuple(settings[f"{level}_templates"]) for level in LEVELS]
        if arrays["lexicon_phrases"].shape[1] < 1 or any("last" in template for template in self._templates[0]):
            raise ValueError("segments have no length, or a token's template reads a segment")
        hashes = np.append(0, hash_strings(unpack_strings(arrays["strings"])))
        self._lexicon = lexicon_of(hashes[arrays["lexicon_phrases"]], arrays["lexicon_facts"][None].astype(np.int32))

        indices = []
        for level, templates in zip(LEVELS, self._templates, strict=True):
            kinds, values = arrays[f"{level}_templates"], arrays[f"{level}_values"]
            values = np.where(text_parts(templates)[kinds], hashes.take(values, mode="clip"), values)
            indices.append(Index.of(np.column_stack([kinds, values])))
        self._extractor = Extractor(
            (compile_templates(self._templates[0]), compile_templates(self._templates[1])), *indices
        )

        self._vectors = (
            Vectors(unpack_strings(arrays["vector_words"]), arrays["vectors"]) if "vectors" in arrays else None
        )
        columns, dense = padded(cells, WIDE_LANES), arrays.get("vector_weights", np.zeros((0, 0, 0)))
        self._weights = Weights(
            token=_widened(arrays["token_weights"], (len(arrays["token_weights"]) + 1, columns), 1),
            dense=_widened(dense, (len(dense), self._vectors.dimensions if self._vectors else 0, columns)),
            segment=_widened(
                arrays["segment_weights"], (len(arrays["segment_weights"]) + 1, padded(len(labels), LANES)), 1
            ),
            moves=pad_labels(arrays["moves"]),
        )

    def saved(self) -> Saved:
        return self._saved

    def lattices(self, batch: Batch) -> list[Parts]:
        words = find_words(batch)
        features = self._extractor.extract(words, find_attributes(batch, words, self._lexicon))
        vectors = self._vectors.of_words(words, batch) if self._vectors else NO_VECTORS
        return [score(self._weights, features, vectors, batch.firsts, batch.lengths, self._named, len(self.labels))]

    def named_weights(self) -> Iterator[tuple[str, Floats]]:
        """Each feature's name and weights: `[role, label]` for a token's, `[label]` for a segment's. `O` scores 0."""
        arrays, strings = self._saved.arrays, unpack_strings(self._saved.arrays["strings"])
        for level, templates in zip(LEVELS, self._templates, strict=True):
            names = feature_names(
                templates, arrays[f"{level}_templates"], arrays[f"{level}_values"], strings, self.labels
            )
            weights = arrays[f"{level}_weights"].astype(np.float32)
            if level == "token":
                yield from zip(names, weights.reshape(len(weights), len(ROLES), self._named), strict=True)
            else:
                yield from zip((f"segment {name}" for name in names), weights, strict=True)
        for neighbour, by_dimension in enumerate(arrays.get("vector_weights", ()), -REACH):
            for dimension, weights in enumerate(by_dimension):
                yield f"vector[{neighbour}] dimension {dimension}", weights.reshape(len(ROLES), -1)


def restore(labels: list[str], saved: Saved, device: str | None) -> LinearModel:
    require_cpu(device)
    return LinearModel(labels, saved)


def require_cpu(device: str | None) -> None:
    if device not in (None, "auto", "cpu"):
        raise InputError(f"The linear model runs on the CPU, so the device cannot be {device!r}.")
