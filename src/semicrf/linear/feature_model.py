"""The semi-Markov CRF of Sarawagi & Cohen (2004), over any feature function."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from semicrf.errors import InputError
from semicrf.lattice import Lattice
from semicrf.lattice.assembly import NOMINAL_CAP
from semicrf.spans import OUTSIDE, Sentence
from semicrf.text import Splitter

FeatureFunction = Callable[[str, str | None, int, int, Sequence[str]], Mapping[str, float]]

# The lattice holds a score for each call of the feature function: this many take minutes, and gigabytes.
MOST_CANDIDATES = 50_000_000


class FeatureModel:
    """A segment scores the sum of its features' values times their weights.

    The function is called for each of the O(n L C²) candidates, where L is n if there is no cap.

    Args:
        features: `features(label, previous, start, end, tokens)` returns a dict of feature names and values.
            Offsets are half-open, and `previous` is `None` for the first segment.
        weights: By feature name. A feature with no weight counts for nothing, and `-inf` forbids.
        labels: Their order gives the lattice's label indices. Segments labelled `O` are left out of `tag`'s spans.
        max_length: A hard cap on segment length, or a dict of caps by label. `None` allows any length.
    """

    def __init__(
        self,
        features: FeatureFunction,
        weights: Mapping[str, float],
        labels: Iterable[str],
        max_length: int | Mapping[str, int | None] | None = None,
    ) -> None:
        self.features, self.weights, self.labels = features, weights, list(labels)
        if isinstance(labels, str) or not self.labels or len(set(self.labels)) != len(self.labels):
            raise InputError(f"labels is {labels!r}; expected a list of distinct names.")
        caps = max_length if isinstance(max_length, Mapping) else dict.fromkeys(self.labels, max_length)
        if not set(caps) <= set(self.labels) or any(cap is not None and cap < 1 for cap in caps.values()):
            raise InputError(
                f"max_length is {max_length!r}; expected None, a positive integer, or a dict of them by label."
            )
        self._caps = [caps.get(label) for label in self.labels]

    def _score(self, label: str, previous: str | None, start: int, end: int, tokens: Sequence[str]) -> float:
        features, weights = self.features(label, previous, start, end, tokens), self.weights
        try:
            score = sum(weights[name] * value for name, value in features.items() if name in weights and value != 0)
        except (AttributeError, TypeError):
            score = math.nan
        if not score < math.inf:
            raise InputError(
                f"features{label, previous, start, end} returned {features!r:.200}; expected a dict of names and "
                "numbers, whose weighted sum is finite or -inf."
            )
        return score

    def lattice(self, tokens: Sequence[str]) -> Lattice:
        """The distribution over segmentations, as a batch of one row."""
        if isinstance(tokens, str):
            raise InputError("lattice takes a list of tokens, not a string.")
        n, count = len(tokens), len(self.labels)
        caps = [cap or max(n, 1) for cap in self._caps]
        if n * min(max(caps), n) * count**2 > MOST_CANDIDATES:
            raise InputError(f"{n:,} tokens give over {MOST_CANDIDATES:,} candidate segments. Set a lower max_length.")
        longest = max(caps) if max(caps) <= max(n, NOMINAL_CAP) else max(n, 1)
        scores = np.full((1, n, longest, count), -np.inf)
        transitions = np.zeros((1, n, longest, count, count))
        for y, label in enumerate(self.labels):
            for start in range(n):
                for k, end in enumerate(range(start + 1, min(start + caps[y], n) + 1)):
                    scores[0, start, k, y] = 0 if start else self._score(label, None, start, end, tokens)
                    if start:
                        transitions[0, start, k, :, y] = [
                            self._score(label, p, start, end, tokens) for p in self.labels
                        ]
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
