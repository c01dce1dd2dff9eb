"""A linear chain over tags, which is the lattice with segments of one token, and the spans that its tags spell."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from semicrf.errors import InputError
from semicrf.lattice.arrays import Floats, Ints, Rows
from semicrf.lattice.kernels import Segments
from semicrf.lattice.masks import roles_in
from semicrf.lattice.paths import check_rows
from semicrf.lattice.segments import roles_of
from semicrf.nn.lattice import TensorLattice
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

    def _runs(self, rows: Rows, spans: Sequence[Iterable[Any]]) -> Iterator[tuple[int, int, list[int], bool]]:
        """Each span's row, its first position, its tags, and whether it ends the row."""
        check_rows(spans, rows)
        for row, (first, n) in enumerate(zip(rows.firsts.tolist(), rows.lengths.tolist(), strict=True)):
            for start, end, label in spans[row]:
                try:
                    run = self.run(label, end - start) if 0 <= start < end <= n else []
                except KeyError:
                    run = []
                if not run:
                    raise InputError(
                        f"Row {row}: the span {(start, end, label)} is outside the row, or no tags spell it."
                    )
                yield row, first + start, run, end == n

    def span_probabilities(self, lattice: TensorLattice, spans: Sequence[Iterable[Any]]) -> tuple[Floats, Ints]:
        """The probability of each span's run of tags, followed by a tag that does not extend it; and the rows' bounds.

        The posterior is a Markov chain too: that is the first tag's marginal times each move's, given its tag.
        """
        found, (singles, pairs) = list(self._runs(lattice.rows, spans)), lattice.chain_marginals()
        rows, firsts, sizes, ends_row = (
            np.array([(r, at, len(run), last) for r, at, run, last in found], int).reshape(-1, 4).T
        )
        tags, lasts = np.array([tag for _, _, run, _ in found for tag in run], int), sizes.cumsum() - 1
        positions = firsts.repeat(sizes) + roles_in(sizes)[0]
        given = singles[positions, tags].numpy(force=True)
        onward = pairs[np.minimum(positions + 1, len(pairs) - 1), tags].numpy(force=True)
        moves = onward[np.arange(len(tags)), np.roll(tags, -1)]
        moves[lasts] = np.where(ends_row, given[lasts], (onward[lasts] * ~self._extends[tags[lasts]]).sum(axis=1))
        chances = np.multiply.reduceat(moves / np.maximum(given, np.finfo(float).tiny), lasts + 1 - sizes)
        return np.minimum(given[lasts + 1 - sizes] * chances, 1.0), rows.searchsorted(np.arange(len(spans) + 1))
