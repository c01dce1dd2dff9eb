"""A scikit-learn estimator that takes sklearn-crfsuite's input: features for each token, and a list of tags."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, Self, cast

import numpy as np

from semicrf.compiled.decorators import kernel
from semicrf.errors import InputError, require_extra
from semicrf.formats.tags import are_span_tags
from semicrf.knowledge.clues import NO_CLUES, BatchClues, Numbering
from semicrf.knowledge.functions import Features, clues_of
from semicrf.lattice import inference
from semicrf.lattice.arrays import ROLES, SINGLE, Ints, Parts
from semicrf.lattice.kernels import Segments
from semicrf.lattice.segments import role_of
from semicrf.linear import training
from semicrf.linear.model import LinearModel
from semicrf.schemes import split_tag, to_spans
from semicrf.spans import OUTSIDE, Sentence
from semicrf.tagging.batch import Batch
from semicrf.tagging.corpus import Corpus, prepare
from semicrf.tagging.decoding import decode
from semicrf.tagging.options import Options
from semicrf.threads import in_order, thread_count

require_extra("sklearn", "semicrf.integrations.sklearn")

from sklearn.base import BaseEstimator  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402

Rows = Iterable[Sequence[Features]]
Tags = Iterable[Sequence[str]]

_ROWS_AT_ONCE = 250
_UNUSED = ("algorithm", "c1", "c2", "min_freq")


def _clues(rows: Sequence[Sequence[Features]], known: Numbering | None = None) -> BatchClues:
    return BatchClues(clues_of(chain.from_iterable(rows), known), NO_CLUES)


@kernel
def _write_roles(spans: Segments, firsts: Ints, codes: Ints) -> None:
    for row in range(len(firsts)):
        for span in range(spans.bounds[row], spans.bounds[row + 1]):
            start, end, y = spans.starts[span], spans.ends[span], spans.labels[span]
            for j in range(start, end):
                codes[firsts[row] + j] = (y * len(ROLES) + role_of(j, start, end)) * 2
            if span > spans.bounds[row] and spans.ends[span - 1] == start and spans.labels[span - 1] == y:
                codes[firsts[row] + start] += 1


def _roles(spans: Segments, firsts: Ints, tokens: int, named: int) -> Ints:
    """For each token, one number for its label, its role, and whether it starts a span next to one of that label."""
    _write_roles(spans, firsts, codes := np.full(tokens, (named * len(ROLES) + SINGLE) * 2))
    return codes


class CRF(BaseEstimator):  # type: ignore[misc]
    """A semi-Markov CRF over the given features. It predicts tags in the scheme that it was given them in.

    Tags with no prefix, such as parts of speech, are each a span of one token.

    Args:
        max_iterations: The most passes over the data. It makes 8, or up to 30 while dev data gains.
        random_state: The seed.
        n_jobs: Threads; by default, one for each core.
        algorithm, c1, c2, min_freq, all_possible_states, all_possible_transitions, verbose: Accepted, so that calls
            to sklearn-crfsuite run. They change nothing.
    """

    def __init__(
        self,
        algorithm: str | None = None,
        *,
        c1: float | None = None,
        c2: float | None = None,
        min_freq: float | None = None,
        all_possible_states: bool | None = None,
        all_possible_transitions: bool | None = None,
        verbose: bool = False,
        max_iterations: int | None = None,
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.algorithm, self.c1, self.c2, self.min_freq, self.verbose = algorithm, c1, c2, min_freq, verbose
        self.all_possible_states, self.all_possible_transitions = all_possible_states, all_possible_transitions
        self.max_iterations, self.random_state, self.n_jobs = max_iterations, random_state, n_jobs

    @property
    def _threads(self) -> int:
        return thread_count(self.n_jobs if (self.n_jobs or 0) > 0 else None)

    def _corpus(self, rows: Rows, tags: list[Sequence[str]], labels: list[str] | None = None) -> Corpus:
        rows = list(rows)
        if (sizes := list(map(len, rows))) != list(map(len, tags)):
            raise InputError("X and y must have as many sentences as each other, and each as many tokens.")
        given = set(chain.from_iterable(tags))
        if not all(isinstance(tag, str) for tag in given):
            raise InputError("Tags must be strings.")
        prefixed = are_span_tags(list(given))
        split = {tag: (OUTSIDE, "") if tag == OUTSIDE else (prefixed and split_tag(tag)) or ("S", tag) for tag in given}
        spans = (to_spans([split[tag] for tag in own]) for own in tags)
        corpus = prepare([Sentence([""] * n, own) for n, own in zip(sizes, spans, strict=True)], labels)
        corpus.batch.clues = _clues(rows)
        return corpus

    def fit(self, X: Rows, y: Tags, X_dev: Rows | None = None, y_dev: Tags | None = None) -> Self:
        if (X_dev is None) != (y_dev is None):
            raise InputError("Give both X_dev and y_dev, or neither.")
        if unused := [name for name in _UNUSED if getattr(self, name) is not None]:
            warnings.warn(f"semicrf regularises by dropout, and does not use {', '.join(unused)}.", stacklevel=2)
        corpus = self._corpus(X, tags := list(y))
        dev = None if X_dev is None or y_dev is None else self._corpus(X_dev, list(y_dev), corpus.labels)
        epochs = self.max_iterations if (self.max_iterations or training.EPOCHS) < training.EPOCHS else None
        options = Options("linear", self.random_state or 0, epochs, self._threads, lambda _: None, only_clues=True)
        model, decoders = training.train(corpus, dev, None, options)
        self.model_ = cast(LinearModel, model)
        self.decoding_, self.classes_ = decoders["hscrf"], list(dict.fromkeys(chain.from_iterable(tags)))
        self._learn_spellings(corpus, list(chain.from_iterable(tags)))
        return self

    def _learn_spellings(self, corpus: Corpus, tags: list[str]) -> None:
        """The usual tag for each number of `_roles`; for one that the data lacks, that of the most similar."""
        starts, named = corpus.span_starts(), len(corpus.named)
        bounds = starts.searchsorted(np.append(corpus.batch.firsts, len(tags)))
        spans = Segments(bounds, starts, corpus.ends[starts], corpus.token_labels[starts])
        codes = _roles(spans, np.zeros_like(corpus.batch.firsts), len(tags), named)
        usual = dict(pair for pair, _ in reversed(Counter(zip(codes.tolist(), tags, strict=True)).most_common()))
        similar = ((0, 1, 3, 2), (1, 0, 2, 3), (2, 3, 1, 0), (3, 2, 0, 1))
        self.spellings_ = np.array(
            [
                next(
                    (usual[c] for r in roles for a in (adjacent, 0, 1) if (c := (y * 4 + r) * 2 + a) in usual), OUTSIDE
                )
                for y in range(named + 1)
                for roles in similar
                for adjacent in (0, 1)
            ],
            object,
        )

    def _parts(self, rows: Sequence[Sequence[Features]]) -> Parts:
        lengths = list(map(len, rows))
        batch = Batch([""] * sum(lengths), lengths, np.arange(len(rows)))
        batch.clues = _clues(rows, self.model_.clues.numberings[0])
        return self.model_.lattices(batch)[0]

    def _tags(self, parts: Parts) -> list[Any]:
        named = len(self.spellings_) // (2 * len(ROLES)) - 1
        codes = _roles(decode([parts], named, self.decoding_, False)[0], parts.firsts, len(parts.token), named)
        return list(self.spellings_[codes].tolist())

    def _marginals(self, parts: Parts) -> list[Any]:
        labels = len(self.model_.labels)
        tempered = parts._replace(scale=1 / self.decoding_.temperature)
        counts = inference.expected_counts(tempered, span_lengths=0)[1].token[..., :labels]
        spells = self.spellings_[: labels * 2 * len(ROLES) : 2, None] == np.array(self.classes_, object)
        by_tag = counts.transpose(0, 2, 1).reshape(len(counts), -1) @ spells
        return [dict(zip(self.classes_, row, strict=True)) for row in by_tag.tolist()]

    def _by_row(self, X: Rows, answer: Any) -> Iterator[list[Any]]:
        if not hasattr(self, "model_"):  # the check itself takes as long as a sentence
            check_is_fitted(self)

        def work(rows: list[Sequence[Features]]) -> list[list[Any]]:
            found = answer(self._parts(rows)) if any(map(len, rows)) else []
            return [found[first:end] for first, end in pairwise(accumulate(map(len, rows), initial=0))]

        rows = list(X)
        jobs = [rows[first : first + _ROWS_AT_ONCE] for first in range(0, len(rows), _ROWS_AT_ONCE)]
        return chain.from_iterable(in_order(work, jobs, self._threads if len(jobs) > 1 else 1))

    def predict(self, X: Rows) -> list[list[str]]:
        return list(self._by_row(X, self._tags))

    def predict_marginals(self, X: Rows) -> list[list[dict[str, float]]]:
        """For each token, the probability of each tag."""
        return list(self._by_row(X, self._marginals))

    def predict_single(self, xseq: Sequence[Features]) -> list[str]:
        return self.predict([xseq])[0]

    def predict_marginals_single(self, xseq: Sequence[Features]) -> list[dict[str, float]]:
        return self.predict_marginals([xseq])[0]

    def score(self, X: Rows, y: Tags) -> float:
        """The share of tags that are right, as in sklearn-crfsuite."""
        pairs = zip(chain.from_iterable(self.predict(X)), chain.from_iterable(y), strict=True)
        return float(np.mean([ours == theirs for ours, theirs in pairs]))
