"""The `linear` model: a hybrid semi-Markov CRF over features of tokens and of whole segments."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semicrf.compiled.lanes import LANES, WIDE_LANES, aligned_zeros, padded
from semicrf.errors import InputError
from semicrf.knowledge.clues import SEGMENT_TOKENS, Numbering
from semicrf.lattice.arrays import ROLES, Floats, Ints, Parts, pad_labels
from semicrf.linear.attributes import find_attributes
from semicrf.linear.characters import CHARACTERS
from semicrf.linear.clues import ClueNumbering, NumberedClues
from semicrf.linear.features import Extractor, Features, Index
from semicrf.linear.lexicon import lexicon_of
from semicrf.linear.naming import feature_names
from semicrf.linear.one_pass import Tables, read_and_score
from semicrf.linear.packing import LEVELS
from semicrf.linear.scoring import Weights, add_clues, new_parts, score
from semicrf.linear.templates import PARTS, REACH, compile_templates, text_parts
from semicrf.linear.vectors import NO_VECTORS, Vectors
from semicrf.linear.words import find_words, hash_strings, spelling_of
from semicrf.spans import named_labels
from semicrf.storage import Saved, check_shapes, pack_strings, unpack_strings
from semicrf.tagging.batch import Batch


def _widened(values: NDArray[Any], shape: tuple[int, ...], first_row: int = 0) -> Floats:
    result = aligned_zeros(shape, np.float32)
    result[first_row:][tuple(map(slice, values.shape))] = values
    return result


class LinearModel:
    name = "linear"
    exported = threaded = False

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
        self.templates = [tuple(settings[f"{level}_templates"]) for level in LEVELS]
        if arrays["lexicon_phrases"].shape[1] != SEGMENT_TOKENS or any(
            "last" in template for template in self.templates[0]
        ):
            raise ValueError("segments have another length, or a token's template reads a segment")
        hashes = np.append(0, hash_strings(self.strings))
        self.lexicon = lexicon_of(hashes[arrays["lexicon_phrases"]], arrays["lexicon_facts"][None].astype(np.int32))

        indices = []
        for level, templates in zip(LEVELS, self.templates, strict=True):
            kinds, values = arrays[f"{level}_templates"], arrays[f"{level}_values"]
            values = np.where(text_parts(templates)[kinds], hashes.take(values, mode="clip"), values)
            indices.append(Index.of(np.column_stack([kinds, values])))
        self.extractor = Extractor(
            (compile_templates(self.templates[0]), compile_templates(self.templates[1])), *indices
        )

        self.vectors = (
            Vectors(unpack_strings(arrays["vector_words"]), arrays["vectors"]) if "vectors" in arrays else None
        )
        columns, dense = padded(cells, WIDE_LANES), arrays.get("vector_weights", np.zeros((0, 0, 0)))
        self.clues = ClueNumbering(
            [Numbering(unpack_strings(arrays.get(f"{level}_clues", pack_strings([])))) for level in LEVELS],
            [len(arrays[f"{level}_weights"]) + 1 for level in LEVELS],
        )
        token, segment = (self.stored_weights(level) for level in LEVELS)
        if [len(token) + 1, len(segment) + 1] != self.clues.ends:
            raise ValueError("there are not as many clues as weights for them")
        self.weights = Weights(
            token=_widened(token, (len(token) + 1, columns), 1),
            dense=_widened(dense, (len(dense), self.vectors.dimensions if self.vectors else 0, columns)),
            segment=_widened(segment, (len(segment) + 1, padded(len(labels), LANES)), 1),
            moves=pad_labels(arrays["moves"]),
        )
        lexicon, extractor = self.lexicon, self.extractor
        self._tables = Tables(
            CHARACTERS,
            lexicon.table,
            lexicon.facts,
            extractor.templates,
            extractor.indices,
            self.weights,
            self._named,
            len(labels),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return LinearModel, (self.labels, self._saved)

    def saved(self) -> Saved:
        return self._saved

    def stored_weights(self, level: str) -> Floats:
        """Of the features and then the clues."""
        settings, arrays = self._saved
        own, clues = arrays[f"{level}_weights"], arrays.get(f"{level}_clue_weights")
        own = own * np.float32(settings[f"{level}_step"]) if own.dtype == np.int8 else own
        return own if clues is None else np.concatenate([own, clues])

    def read(self, batch: Batch) -> tuple[Features, NumberedClues | None, Floats]:
        words = find_words(batch)
        features = self.extractor.extract(words, find_attributes(batch, words, self.lexicon))
        return features, self.clues.of(batch), self.vectors.of_words(words, batch) if self.vectors else NO_VECTORS

    def lattices(self, batch: Batch) -> list[Parts]:
        firsts, lengths, named, labels = batch.firsts, batch.lengths, self._named, len(self.labels)
        if self.vectors:  # Python looks them up, between the steps
            return [score(self.weights, *self.read(batch), firsts, lengths, named, labels)]
        parts = new_parts(self.weights, len(batch.tokens), firsts, lengths, labels)
        read_and_score(self._tables, *spelling_of(batch), firsts, lengths, batch.contexts, parts.token, parts.span)
        if clues := self.clues.of(batch):
            add_clues(self.weights, clues, named, parts)
        return [parts]

    @cached_property
    def strings(self) -> list[str]:
        return unpack_strings(self._saved.arrays["strings"])

    def names(self, level: str, numbers: Ints) -> list[str]:
        """Of the rows of `weights` with these numbers, which are in rising order."""
        arrays, at = self._saved.arrays, LEVELS.index(level)
        own, clues = np.split(numbers, [numbers.searchsorted(self.clues.firsts[at])])
        kinds, values = arrays[f"{level}_templates"][own - 1], arrays[f"{level}_values"][own - 1]
        names = list(feature_names(self.templates[at], kinds, values, self.strings, self.labels))
        names += [self.clues.numberings[at].names[clue] for clue in clues - self.clues.firsts[at]]
        return names if level == "token" else [f"segment {name}" for name in names]

    def named_weights(self) -> Iterator[tuple[str, Floats]]:
        """Each feature's name and weights: `[role, label]` for a token's, `[label]` for a segment's. `O` scores 0."""
        for level, shape in zip(LEVELS, [(len(ROLES), self._named), (self._named,)], strict=True):
            weights = self.stored_weights(level).astype(np.float32).reshape(-1, *shape)
            yield from zip(self.names(level, np.arange(len(weights)) + 1), weights, strict=True)
        for neighbour, by_dimension in enumerate(self._saved.arrays.get("vector_weights", ()), -REACH):
            for dimension, weights in enumerate(by_dimension):
                yield f"vector[{neighbour}] dimension {dimension}", weights.reshape(len(ROLES), -1)


def restore(labels: list[str], saved: Saved, device: str | None) -> LinearModel:
    require_cpu(device)
    return LinearModel(labels, saved)


def require_cpu(device: str | None) -> None:
    if device not in (None, "auto", "cpu"):
        raise InputError(f"The linear model runs on the CPU, so the device cannot be {device!r}.")
