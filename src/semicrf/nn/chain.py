"""A linear chain over tags, which is the lattice with segments of one token, and the spans that its tags spell."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from semicrf.errors import InputError
from semicrf.lattice import inference
from semicrf.lattice.arrays import SINGLE, Floats, Ints, Parts
from semicrf.lattice.assembly import check_rows
from semicrf.lattice.kernels import Segments
from semicrf.lattice.segments import roles_of
from semicrf.schemes import Tag
from semicrf.spans import OUTSIDE

_PREFIXES = "SBIE"  # by role


def chain_path(tags: Ints, lengths: Ints) -> Segments:
    """From every row's tags, end to end."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=bounds[1:])
    starts = np.arange(len(tags)) - bounds[:-1].repeat(lengths)
    return Segments(bounds, starts, starts + 1, tags.astype(np.int64))


class Scheme:
    """The tags of a chain, in BIO or BIOES, and the moves that keep a sequence of them well formed."""

    def __init__(self, tags: Sequence[Tag]) -> None:
        self.tags = list(tags)
        self._indices = {tag: index for index, tag in enumerate(tags)}
        self._closes = any(prefix in "ES" for prefix, _ in tags)
        prefixes, labels = (np.array(column) for column in zip(*tags, strict=True))
        continues, leaves_open = np.isin(prefixes, ("I", "E")), np.isin(prefixes, ("B", "I"))
        self._extends = leaves_open[:, None] & continues & (labels[:, None] == labels)
        self.starts, self.ends = ~continues, ~(leaves_open & self._closes)
        self.moves = self._extends | (self.ends[:, None] & self.starts)

    def run(self, label: Hashable, length: int) -> list[int]:
        """The tags that spell a span. A tag that the scheme lacks raises KeyError."""
        if label == OUTSIDE:
            return [self._indices[OUTSIDE, ""]] * length
        prefixes = [_PREFIXES[role] for role in roles_of(length)] if self._closes else ["B", *"I" * (length - 1)]
        return [self._indices[prefix, str(label)] for prefix in prefixes]

    def span_probabilities(self, parts: Parts, spans: Sequence[Iterable[Any]]) -> list[Floats]:
        """The probability of each span's run of tags, followed by a tag that does not extend it.

        The posterior is a Markov chain too: that is the first tag's marginal times each move's, given its tag.
        """
        check_rows(spans, parts)
        shape = (max(len(parts.token), 1), *parts.transitions.shape[1:])
        log_z, counts = inference.expected_counts(
            parts._replace(transitions=np.broadcast_to(parts.transitions, shape).copy())
        )
        inference.require_paths(log_z)
        singles, pairs = counts.token[:, SINGLE], counts.transitions[:, 0, :, : len(self.tags)]
        answers = []
        for row, (first, n) in enumerate(zip(parts.firsts.tolist(), parts.lengths.tolist(), strict=True)):
            found = []
            for start, end, label in spans[row]:
                try:
                    run = self.run(label, end - start) if 0 <= start < end <= n else []
                except KeyError:
                    run = []
                if not run:
                    raise InputError(
                        f"Row {row}: the span {(start, end, label)} is outside the row, or no tags spell it."
                    )
                at = np.arange(first + start, first + end)
                stops = pairs[first + end, run[-1]] @ ~self._extends[run[-1]] if end < n else singles[at[-1], run[-1]]
                given = np.maximum(singles[at, run], np.finfo(float).tiny)
                found.append(min(given[0] * np.prod(np.append(pairs[at[1:], run[:-1], run[1:]], stops) / given), 1.0))
            answers.append(np.array(found))
        return answers
