"""`Lattice`: a distribution over labelled segmentations, for each row of a batch."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from semicrf.errors import InputError
from semicrf.lattice import inference
from semicrf.lattice.arrays import Counts, Floats, Parts
from semicrf.lattice.assembly import MaxLength, assemble
from semicrf.lattice.kernels import Segments
from semicrf.lattice.paths import SpanRows, assemble_segments
from semicrf.lattice.search import sample_paths, top_paths
from semicrf.spans import Span
from semicrf.threads import in_order, thread_count


class RankedPath(NamedTuple):
    spans: list[Span[int]]
    log_prob: float


def ranked_paths(log_probs: Floats, paths: Segments) -> list[list[RankedPath]]:
    """From those of `search.Ranked`."""
    spans = iter(inference.spans_by_row(paths))
    pairs = ([RankedPath(next(spans), log_prob) for log_prob in row] for row in np.minimum(log_probs, 0).tolist())
    return [[path for path in row if path.log_prob > -np.inf] for row in pairs]


class Lattice:
    """Exact inference in a semi-Markov CRF, in float64 and O(n (L C + C²)) for n tokens and C labels.

    A path's score adds its start, transition and end scores to each segment's token, length and span scores.
    `-inf` forbids. Cells past a row's end are ignored. The arrays are copied.

    Args:
        scores: `[batch, start, length - 1, label]` for segments of up to L tokens, or `None`. Without
            `token_scores`, L is also a hard cap.
        transitions: `[previous, next]`; or `[batch, start, previous, next]` to vary with where the next segment
            starts; or `[batch, start, length - 1, previous, next]` to vary with its length too, at O(n L C²), the
            last length serving all longer ones.
        lengths: `[batch]`, the tokens in each row. By default, all.
        token_scores: `[batch, position, role, label]` for the roles single, begin, inside and end, or
            `[batch, position, label]` for all four. With them a segment may be of any length.
        length_scores: `[L + 1, label]`; the last row serves every segment longer than L.
        start_scores: `[label]`, for the first segment.
        end_scores: `[label]`, for the last.
        max_length: A hard cap on segment length, or one for each label, where `None` is no cap.
        threads: How many threads share the rows. By default, one for each core. It never changes a result.
    """

    def __init__(
        self,
        scores: ArrayLike | None = None,
        transitions: ArrayLike | None = None,
        lengths: ArrayLike | None = None,
        *,
        token_scores: ArrayLike | None = None,
        length_scores: ArrayLike | None = None,
        start_scores: ArrayLike | None = None,
        end_scores: ArrayLike | None = None,
        max_length: MaxLength = None,
        threads: int | None = None,
    ) -> None:
        parts = assemble(
            scores,
            transitions,
            lengths=lengths,
            token_scores=token_scores,
            length_scores=length_scores,
            start_scores=start_scores,
            end_scores=end_scores,
            max_length=max_length,
        )
        self._adopt(parts, thread_count(threads))

    @classmethod
    def of_parts(cls, parts: Parts, threads: int) -> Self:
        """Over parts that `assemble` has already made."""
        lattice = cls.__new__(cls)
        lattice._adopt(parts, threads)
        return lattice

    def _adopt(self, parts: Parts, threads: int) -> None:
        self._parts, self._threads = parts, threads
        self._rows = len(self._parts.lengths)
        self._positions = len(self._parts.token) // max(self._rows, 1)
        self._labels = self._parts.transitions.shape[2]

    @cached_property
    def _log_z(self) -> Floats:
        return inference.log_partition(self._parts, self._threads)

    def _counts(self, span_lengths: int | None) -> Counts:
        self._log_z, counts = inference.expected_counts(self._parts, self._threads, span_lengths)
        inference.require_paths(self._log_z)
        return counts

    def _by_row(self, counts: Floats) -> Floats:
        return np.minimum(counts[..., : self._labels], 1.0).reshape(
            self._rows, self._positions, counts.shape[1], self._labels
        )

    def log_partition(self) -> Floats:
        """log Z, `[batch]`. It is 0 for an empty row, and `-inf` for a row with no legal path.

        Every other method raises for such a row.
        """
        return self._log_z.copy()

    def marginals(self) -> Floats:
        """The probability of each segment, `[batch, start, length - 1, label]`, shaped like `scores`.

        With no `scores`, the lengths go up to L or the largest cap. `span_probabilities` serves longer segments.
        """
        return self._by_row(self._counts(self._parts.span.shape[1] or len(self._parts.length) - 1).span)

    def token_marginals(self, *, roles: bool = False) -> Floats:
        """The probability that a token lies in a segment of each label, whatever its length.

        The shape is `[batch, position, label]`, or with `roles` `[batch, position, role, label]`.
        """
        by_role = self._by_row(self._counts(0).token)
        return by_role if roles else np.minimum(by_role.sum(axis=2), 1.0)

    def span_probabilities(self, spans: SpanRows) -> list[Floats]:
        """For each row, the probability of each `(start, end, label)` asked about. They may overlap."""
        segments = assemble_segments(spans, self._parts, whole_paths=False)
        answers = inference.segment_probabilities(self._parts, segments, self._threads)
        return [answers[first:last] for first, last in pairwise(segments.bounds)]

    def log_prob(self, spans: SpanRows) -> Floats:
        """`[batch]`: the log probability of one path for each row, which must cover every token once."""
        scores = inference.path_scores(self._parts, assemble_segments(spans, self._parts, whole_paths=True))
        inference.require_paths(self._log_z)
        return np.minimum(scores - self._log_z, 0.0)

    def entropy(self) -> Floats:
        """`[batch]`, in nats: log Z less the expected score."""
        counts = self._counts(None)
        entropy = self._log_z.copy()
        for name in Counts._fields:
            count, scores = getattr(counts, name), getattr(self._parts, name)
            terms = np.multiply(count, scores, out=count, where=count > 0)
            if terms.size:  # one term at a time, so that padding cannot change the rounding
                entropy -= terms.reshape(self._rows, -1).cumsum(axis=1)[:, -1]
        return np.maximum(entropy, 0.0)

    def best(self) -> list[list[Span[int]]]:
        """The Viterbi path of each row: every segment, with labels as indices."""
        return inference.spans_by_row(inference.best_paths(self._parts, self._threads))

    def top_k(self, k: int) -> list[list[RankedPath]]:
        """For each row its `k` best paths, or all if it has fewer, best first, as `(spans, log_prob)`."""
        self._require("k", k)
        scores, paths = top_paths(self._parts, int(k), self._threads)
        return ranked_paths(scores - self._log_z[:, None], paths)

    def sample(self, count: int = 1, *, seed: int | None = None) -> list[list[list[Span[int]]]]:
        """For each row, `count` independent paths. With a seed, a row gets the same paths in any batch."""
        self._require("count", count)
        seeds = (
            np.random.default_rng().integers(2**62, size=self._rows).tolist() if seed is None else [seed] * self._rows
        )
        return list(
            in_order(lambda row: sample_paths(self._parts, row, count, seeds[row]), range(self._rows), self._threads)
        )

    def _require(self, name: str, count: int) -> None:
        if not isinstance(count, int | np.integer) or count < 0:
            raise InputError(f"{name} is {count!r}; expected a whole number, 0 or more.")
        inference.require_paths(self._log_z)
