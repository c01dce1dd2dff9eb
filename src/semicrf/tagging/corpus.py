"""Labelled sentences, checked and laid out for training."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from semicrf.errors import InputError
from semicrf.lattice.arrays import Ints
from semicrf.spans import OUTSIDE, Sentence, named_labels
from semicrf.tagging.batch import Batch

MOST_LABELS = 1000


class Corpus(NamedTuple):
    """A batch with its gold path. Positions count from the start of the batch."""

    batch: Batch
    labels: list[str]
    ends: Ints  # [position]: the end of the segment that starts there, or 0
    token_labels: Ints  # [position]: the label of the segment that holds it; `len(named)` outside every span

    @property
    def named(self) -> list[str]:
        return named_labels(self.labels)

    def span_starts(self) -> Ints:
        return np.flatnonzero((self.ends > 0) & (self.token_labels < len(self.named)))


def prepare(sentences: Sequence[Sentence], labels: list[str] | None = None) -> Corpus:
    """The training corpus or, given the training labels, the dev corpus. No spans may overlap."""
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
    named = sorted(found) if labels is None else named_labels(labels)
    unknown = sorted(map(names.index, found - set(named)))
    refuse(unknown, f"has a label that the training data lacks. Training has {', '.join(named)}.")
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
    labels = labels or named + [OUTSIDE] * bool((token_labels == len(named)).any())
    return Corpus(batch, labels, segment_ends, token_labels)
