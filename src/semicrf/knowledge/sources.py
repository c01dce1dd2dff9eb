"""Everything that gives a tagger clues, and how it is saved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from semicrf.errors import InputError
from semicrf.knowledge.clues import NO_CLUES, BatchClues
from semicrf.knowledge.columns import column_clues
from semicrf.knowledge.dictionary import Dictionary, Phrases
from semicrf.knowledge.functions import SegmentFeatures, TokenFeatures, segment_clues, token_clues
from semicrf.lattice.arrays import Ints
from semicrf.spans import Sentence
from semicrf.storage import Saved, pack_strings, unpack_strings

_FOLDS = 10
_KINDS = ("dictionaries", "internal", "favoured")
_FUNCTIONS = ("token_features", "segment_features")


def tokens_left(lengths: Ints) -> Ints:
    """For each token, how many there are from it to the end of its row."""
    left: Ints = lengths.cumsum().repeat(lengths) - np.arange(lengths.sum())
    return left


def _column(sentences: Sequence[Sentence], name: str) -> list[str]:
    column: list[str] = []
    for sentence in sentences:
        values = sentence.attributes.get(name, ())
        if len(values) != len(sentence.tokens):
            raise InputError(
                f"{sentence.source or 'A sentence'}: the model reads the attribute {name!r} of each token, and this "
                f"input {'has too few or too many' if values else 'has none'}. Give it the columns that training had."
            )
        column += values
    return column


def phrases_by_label(sentences: Sequence[Sentence]) -> dict[str, Dictionary]:
    phrases: dict[str, list[list[str]]] = {}
    for sentence in sentences:
        for start, end, label in sentence.spans:
            phrases.setdefault(label, []).append(sentence.tokens[start:end])
    return {label: Dictionary.of(found) for label, found in sorted(phrases.items())}


@dataclass(frozen=True)
class Knowledge:
    attributes: Sequence[str] = ()
    dictionaries: Mapping[str, Dictionary] = field(default_factory=dict)
    internal: Mapping[str, Dictionary] = field(default_factory=dict)  # the spans of the training data
    favoured: Mapping[str, Dictionary] = field(default_factory=dict)  # added after training, so they have no weights
    token_features: TokenFeatures | None = None
    segment_features: SegmentFeatures | None = None

    def clues(self, sentences: Sequence[Sentence], tokens: list[str], lengths: Ints) -> BatchClues | None:
        """`tokens` are those of the sentences, in rows of `lengths`."""
        if not (self.attributes or self.dictionaries or self.internal or self.token_features or self.segment_features):
            return None
        left = tokens_left(lengths)
        found = [column_clues(name, _column(sentences, name), tokens, left) for name in self.attributes]
        if self.dictionaries or self.internal:
            phrases = Phrases(tokens, left)
            found += [own.clues(phrases, f"dictionary {label}") for label, own in self.dictionaries.items()]
            found += [own.clues(phrases, f"training {y}", without_own=True) for y, own in self.internal.items()]
        if self.token_features or self.segment_features:
            rows = [tokens[first:end] for first, end in pairwise([0, *lengths.cumsum().tolist()])]
            of_tokens = token_clues(self.token_features, rows) if self.token_features else NO_CLUES
            of_segments = segment_clues(self.segment_features, rows) if self.segment_features else NO_CLUES
            found.append(BatchClues(of_tokens, of_segments))
        return found[0] if len(found) == 1 else BatchClues.joined(found)

    def training_clues(self, sentences: Sequence[Sentence], tokens: list[str], lengths: Ints) -> BatchClues | None:
        """Each tenth of the sentences sees the internal dictionary of the other nine, as new text would."""
        found = [replace(self, internal={}).clues(sentences, tokens, lengths)]
        edges = np.append(0, lengths.cumsum())
        for first, last in pairwise(len(sentences) * fold // _FOLDS for fold in range(_FOLDS + 1) if self.internal):
            others = Knowledge(internal=phrases_by_label([*sentences[:first], *sentences[last:]]))
            own = others.clues(sentences[first:last], tokens[edges[first] : edges[last]], lengths[first:last])
            found.append(own and own.moved(int(edges[first])))
        return BatchClues.joined(list(filter(None, found))) if any(found) else None

    def saved(self) -> Saved:
        settings: dict[str, Any] = {kind: list(getattr(self, kind)) for kind in ("attributes", *_KINDS)}
        arrays = {
            f"{kind}.{place}": pack_strings(dictionary.entries)
            for kind in _KINDS
            for place, dictionary in enumerate(getattr(self, kind).values())
        }
        return Saved(settings | {"functions": [name for name in _FUNCTIONS if getattr(self, name)]}, arrays)

    @classmethod
    def restore(
        cls, saved: Saved, token_features: TokenFeatures | None, segment_features: SegmentFeatures | None
    ) -> Self:
        """It takes its arrays out of `saved`."""
        settings, arrays = saved
        for name, function in zip(_FUNCTIONS, (token_features, segment_features), strict=True):
            if name in settings["functions"] and not function:
                raise InputError(f"The model was trained with a Python function. Give it again: load(..., {name}=...).")
            if function and name not in settings["functions"]:
                raise InputError(f"The model was trained without {name}, so it has no weights for them.")
        found = [
            {label: Dictionary(unpack_strings(arrays.pop(f"{kind}.{at}"))) for at, label in enumerate(settings[kind])}
            for kind in _KINDS
        ]
        return cls(settings["attributes"], found[0], found[1], found[2], token_features, segment_features)
