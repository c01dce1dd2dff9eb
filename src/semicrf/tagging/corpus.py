"""Labelled sentences, checked and laid out for training."""

import math
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semicrf.errors import InputError
from semicrf.lattice.arrays import Ints
from semicrf.spans import OUTSIDE, Sentence, named_labels
from semicrf.tagging.batch import Batch

MOST_LABELS = 1000
_GAIN = 2e-4


class Partial(NamedTuple):
    """For data in which only some spans are marked. A span that a path adds pays a cost, which training steers."""

    share: float  # of tokens that are in spans, marked or not
    cost: float  # to start with
    gain: float  # the rise in cost for each token too many that is expected to be in a span


class Corpus(NamedTuple):
    """A batch with its gold path. Positions count from the start of the batch."""

    batch: Batch
    labels: list[str]
    ends: Ints  # [position]: the end of the segment that starts there, or 0
    token_labels: Ints  # [position]: the label of the segment that holds it; `len(named)` outside every span

    unknown: NDArray[np.bool_]  # [position]: true where that O only stands in for a label that nobody has given
    partial: Partial | None = None

    @property
    def named(self) -> list[str]:
        return named_labels(self.labels)

    def span_starts(self) -> Ints:
        return np.flatnonzero((self.ends > 0) & (self.token_labels < len(self.named)))

    def entity_share(self) -> float:
        """Among the tokens whose labels are known."""
        return float((self.token_labels < len(self.named))[~self.unknown].mean())

    def partly_marked(self, share: float) -> "Corpus":
        """With every token unknown that is in no span."""
        unknown = self.token_labels == len(self.named)
        found = min((1 - unknown.mean()) / share, 0.99)
        partial = Partial(max(share, 1 - unknown.mean()), -math.log(1 - found), max(_GAIN, 4 / len(unknown)) / share)
        return self._replace(labels=[*self.named, OUTSIDE], unknown=unknown, partial=partial)

    def from_row(self, row: int) -> "Corpus":
        whole, first = self.batch, int(self.batch.firsts[row])
        batch = Batch(whole.tokens[first:], whole.lengths[row:].tolist(), whole.contexts[row:])
        batch.clues = whole.clues and whole.clues.moved(-first)
        ends = np.maximum(self.ends[first:] - first, 0)
        return Corpus(batch, self.labels, ends, self.token_labels[first:], self.unknown[first:], self.partial)


def _unknown_tokens(sentences: Sequence[Sentence], batch: Batch, kind: str) -> NDArray[np.bool_]:
    unknown = np.zeros(len(batch.tokens), bool)
    for row in (row for row, sentence in enumerate(sentences) if sentence.unknown):
        for start, end in sentences[row].unknown:
            if not 0 <= start <= end <= batch.lengths[row]:
                place = sentences[row].source or f"Sentence {row} of the {kind} data"
                raise InputError(f"{place}: the unknown stretch {(start, end)} is not within the sentence.")
            unknown[batch.firsts[row] + start : batch.firsts[row] + end] = True
    return unknown


def prepare(sentences: Sequence[Sentence], labels: list[str] | None = None, inherited: Sequence[str] = ()) -> Corpus:
    """The training corpus or, given the training labels, the dev corpus. No spans may overlap.

    `inherited` are the labels of a model that training goes on from. They keep their indices, but for `O`.
    """
    kind = "training" if labels is None else "dev"
    batch = Batch.of(sentences)
    spans = [span for sentence in sentences for span in sentence.spans]
    if not batch.tokens:
        raise InputError(f"The {kind} data is empty: it has no sentence with a token.")
    if not spans:
        raise InputError(f"The {kind} data has no labelled span: every tag is O.")
    rows = np.arange(len(sentences)).repeat([len(sentence.spans) for sentence in sentences])
    starts, ends = (np.fromiter(map(attrgetter(name), spans), np.int64, len(spans)) for name in ("start", "end"))
    names = list(map(attrgetter("label"), spans))

    def refuse(faults: Iterable[int], problem: str) -> None:
        for index in faults:
            place = sentences[rows[index]].place(spans[index], f"Sentence {rows[index]} of the {kind} data")
            raise InputError(f"{place}: the span {tuple(spans[index])} {problem}")

    found = set(names)
    unfit = {name for name in found if not isinstance(name, str) or name in ("", OUTSIDE)}
    refuse(map(names.index, unfit), "needs a label that is a name, other than O.")
    named = named_labels([*inherited, *sorted(found.difference(inherited))] if labels is None else labels)
    lacking = sorted(map(names.index, found - set(named)))
    refuse(lacking, f"has a label that the training data lacks. Training has {', '.join(named)}.")
    if len(named) > MOST_LABELS:
        raise InputError(
            f"The data has {len(named):,} labels, over the limit of {MOST_LABELS:,}. Is the last column its tags?"
        )
    refuse(
        np.flatnonzero((starts < 0) | (ends <= starts) | (ends > batch.lengths[rows])),
        "is empty or not within the sentence.",
    )
    starts, ends = starts + batch.firsts[rows], ends + batch.firsts[rows]

    count = len(batch.tokens)
    indices = np.fromiter(
        map({name: index for index, name in enumerate(named)}.__getitem__, names), np.int64, len(names)
    )
    changes = np.zeros(count + 1, np.int64)
    changes[starts] += indices - len(named)
    changes[ends] -= indices - len(named)
    token_labels = changes[:count].cumsum() + len(named)
    segment_ends = np.where(token_labels == len(named), np.arange(1, count + 1), 0)
    segment_ends[starts] = ends
    unknown = _unknown_tokens(sentences, batch, kind) & (token_labels == len(named))
    has_outside = OUTSIDE in inherited or bool((token_labels[~unknown] == len(named)).any())
    return Corpus(batch, labels or named + [OUTSIDE] * has_outside, segment_ends, token_labels, unknown)
