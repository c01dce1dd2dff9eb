"""The semi-Markov CRF of Sarawagi & Cohen (2004), over any feature function."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from semicrf.compiled.lanes import padded
from semicrf.errors import InputError, ModelError
from semicrf.lattice import Lattice
from semicrf.lattice.arrays import ROLES, Parts, pad_labels
from semicrf.lattice.assembly import NOMINAL_CAP
from semicrf.lattice.kernels import Segments
from semicrf.lattice.paths import Triple
from semicrf.preparation import flatten
from semicrf.spans import OUTSIDE, Sentence, Span
from semicrf.storage import Saved, pack_strings, read_model, unpack_strings, write_model
from semicrf.text import Splitter

if TYPE_CHECKING:
    from semicrf.linear.fitting import Cell, Objective

FeatureFunction = Callable[[str, str | None, int, int, Sequence[str]], Mapping[Any, float]]

# The lattice holds a score for each call of the feature function: this many take minutes, and gigabytes.
MOST_CANDIDATES = 50_000_000


class FeatureModel:
    """A segment scores the sum of its features' values times their weights.

    The function is called for each of the O(n L C²) candidates, where L is n if there is no cap.

    Args:
        features: `features(label, previous, start, end, tokens)` returns a dict of feature names and values.
            Offsets are half-open, and `previous` is `None` for the first segment.
        weights: By feature name. A feature with no weight counts for nothing, and `-inf` forbids. `fit` learns them.
        labels: Their order gives the lattice's label indices. Segments labelled `O` are left out of `tag`'s spans.
        max_length: A hard cap on segment length, or a dict of caps by label. `None` allows any length.
        uses_previous: If false, `previous` is always `None`, and the function is called C times less.
    """

    def __init__(
        self,
        features: FeatureFunction,
        weights: Mapping[Any, float] | None = None,
        labels: Iterable[str] = (),
        max_length: int | Mapping[str, int | None] | None = None,
        *,
        uses_previous: bool = True,
    ) -> None:
        self.features, self.labels, self.uses_previous = features, list(labels), uses_previous
        self.weights = {} if weights is None else weights
        if isinstance(labels, str) or not self.labels or len(set(self.labels)) != len(self.labels):
            raise InputError(f"labels is {labels!r}; expected a list of distinct names.")
        caps = max_length if isinstance(max_length, Mapping) else dict.fromkeys(self.labels, max_length)
        if not set(caps) <= set(self.labels) or any(cap is not None and cap < 1 for cap in caps.values()):
            raise InputError(
                f"max_length is {max_length!r}; expected None, a positive integer, or a dict of them by label."
            )
        self._caps = [caps.get(label) for label in self.labels]

    def _candidates(self, tokens: Sequence[str]) -> Iterator[tuple[int, int, int | None, int, Any, float]]:
        """The start, length - 1, previous label and label of each, its features, and its score."""
        n, labels, weights = len(tokens), self.labels, self.weights
        for start in range(n):
            before = list(enumerate(labels)) if start and self.uses_previous else [(None, None)]
            for y, label in enumerate(labels):
                for k in range(min(self._caps[y] or n, n - start)):
                    for p, previous in before:
                        features, score = self.features(label, previous, start, start + k + 1, tokens), 0.0
                        try:
                            for name, value in features.items():
                                if name in weights and value != 0:
                                    score += weights[name] * value
                        except (AttributeError, TypeError):
                            score = math.nan
                        if not score < math.inf:
                            raise InputError(
                                f"features{label, previous, start, start + k + 1} returned {features!r:.200}; "
                                "expected a dict of names and numbers, whose weighted sum is finite or -inf."
                            )
                        yield start, k, p, y, features, score

    def _longest(self, tokens: int, longest_row: int) -> int:
        """The L of a lattice over that many tokens."""
        most = max(cap or max(longest_row, 1) for cap in self._caps)
        if tokens * min(most, longest_row) * len(self.labels) ** (1 + self.uses_previous) > MOST_CANDIDATES:
            raise InputError(
                f"{tokens:,} tokens give over {MOST_CANDIDATES:,} candidate segments. Set a lower max_length."
            )
        return most if most <= max(longest_row, NOMINAL_CAP) else max(longest_row, 1)

    def lattice(self, tokens: Sequence[str]) -> Lattice:
        """The distribution over segmentations, as a batch of one row."""
        if isinstance(tokens, str):
            raise InputError("lattice takes a list of tokens, not a string.")
        shape = (1, len(tokens), self._longest(len(tokens), len(tokens)), len(self.labels))
        scores = np.full(shape, -np.inf)
        transitions = np.zeros((*shape, len(self.labels)) if self.uses_previous else (len(self.labels),) * 2)
        for start, k, p, y, _, score in self._candidates(tokens):
            if p is None:
                scores[0, start, k, y] = score
            else:
                scores[0, start, k, y], transitions[0, start, k, p, y] = 0, score
        return Lattice(scores, transitions)

    def tag(self, text: str | Sequence[str] | Sentence) -> Sentence:
        """The spans of the best path, each with its probability."""
        if isinstance(text, str):
            sentence = Sentence(Splitter().split(text)[0], text=text)
        else:
            sentence = text if isinstance(text, Sentence) else Sentence(list(text))
        lattice = self.lattice(sentence.tokens)
        path = [span for span in lattice.best()[0] if self.labels[span.label] != OUTSIDE]
        spans = sentence.located((start, end, self.labels[y]) for start, end, y in path)
        probabilities = lattice.span_probabilities([path])[0].tolist()
        return sentence.with_spans([replace(span, probability=p) for span, p in zip(spans, probabilities, strict=True)])

    def _gold(self, sentence: Sentence, index: int) -> list[Triple]:
        """Its known segments. Each token of `O` is one."""
        taken = {token for span in sentence.spans for token in range(span.start, span.end)}
        taken.update(*(range(start, end) for start, end in sentence.unknown))
        others = [(token, token + 1, OUTSIDE) for token in range(len(sentence)) if token not in taken]
        for start, end, label in (segments := sorted([*map(tuple, sentence.spans), *others])):
            if label not in self.labels:
                fault = f"has a label that is not among {', '.join(self.labels)}"
            elif not 0 <= start < end <= min(start + (self._caps[self.labels.index(label)] or end), len(sentence)):
                fault = "is longer than max_length, or not within the sentence"
            else:
                continue
            place = sentence.place(Span(start, end, label), f"Sentence {index}")
            raise InputError(f"{place}: the segment {(start, end, label)} {fault}.")
        return [(start, end, self.labels.index(label)) for start, end, label in segments]

    def objective(self, sentences: Iterable[Sentence], sigma: float = 1.0) -> "Objective":
        """What `fit` minimises: from an array of weights, in the order of its `names`, to value and gradient."""
        from semicrf.linear.fitting import objective_of

        rows = flatten(sentences)
        paths, lengths = list(map(self._gold, rows, range(len(rows)))), np.array(list(map(len, rows)), np.int64)
        if not lengths.any() or not 0 < sigma < math.inf:
            raise InputError("Fitting needs a sentence with a token, and a positive sigma.")
        count, width, positions = len(self.labels), padded(len(self.labels)), int(lengths.sum()) + 1
        longest, firsts = min(self._longest(positions - 1, lengths.max()), lengths.max()), lengths.cumsum() - lengths
        within_cap = np.arange(longest + 1)[:, None] < [min(cap or longest, longest) for cap in self._caps]
        length, edge = pad_labels(np.where(within_cap, 0.0, -np.inf)), pad_labels(np.zeros(count))
        token, span = np.zeros((positions, len(ROLES), width)), np.zeros((positions, longest, width))
        moves = pad_labels(np.zeros((*((positions, longest) if self.uses_previous else (1, 1)), count, count)))
        triples = np.array([triple for path in paths for triple in path], np.int64).reshape(-1, 3)
        gold = Segments(np.cumsum([0, *map(len, paths)]), *triples.T.copy())

        def cells() -> Iterator["Cell"]:
            for first, sentence in zip(firsts.tolist(), rows, strict=True):
                for start, k, p, y, features, _ in self._candidates(sentence.tokens):
                    segment = (first + start) * int(longest) + k
                    yield (
                        (0, segment * width + y, features)
                        if p is None
                        else (1, (segment * count + p) * width + y, features)
                    )

        return objective_of(
            Parts(token, span, length, moves, edge, edge, firsts, lengths), gold, cells(), self.weights, sigma
        )

    def fit(self, sentences: Iterable[Sentence], sigma: float = 1.0, *, max_iterations: int = 300) -> Self:
        """Learn the weights by L-BFGS, under a Gaussian prior with deviation `sigma`. It starts from those there are.

        The function is called once for each candidate. Unknown labels are summed over.
        """
        from semicrf.linear.fitting import best_weights

        self.weights = best_weights(self.objective(sentences, sigma), self.weights, max_iterations)
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a folder with everything but the function."""
        if wrong := [name for name in self.weights if not isinstance(name, str)]:
            raise InputError(f"To be saved, features need strings for names, not {wrong[0]!r}.")
        caps = [cap and int(cap) for cap in self._caps]
        settings = {"model": "features", "labels": self.labels, "caps": caps, "uses_previous": self.uses_previous}
        arrays = {"names": pack_strings(self.weights), "weights": np.array([*self.weights.values()], float)}
        write_model(path, Saved(settings, arrays))

    @classmethod
    def load(cls, path: str | os.PathLike[str], features: FeatureFunction) -> Self:
        settings, arrays = read_model(path)
        try:
            weights = dict(zip(unpack_strings(arrays["names"]), arrays["weights"].tolist(), strict=True))
            caps = dict(zip(settings["labels"], settings["caps"], strict=True))
            return cls(features, weights, settings["labels"], caps, uses_previous=settings["uses_previous"])
        except (LookupError, TypeError, ValueError):
            raise ModelError(
                f"{os.fspath(path)}: this is not a FeatureModel. Open a tagger with semicrf.load."
            ) from None
