"""Finds likely labelling mistakes, with models that did not see the labels that they judge."""

from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any, NamedTuple

from semicrf import api
from semicrf.evaluation import validation
from semicrf.preparation import flatten, in_rows, splitter_for
from semicrf.spans import Sentence, Source, Span


class Suspect(NamedTuple):
    doubt: float  # the model's reading's probability, as a share of that and the given one's together
    sentence: Sentence
    given: Span[str] | None  # None if a span seems to be missing
    suggested: list[Span[str]]  # none if the span seems to be no span

    @property
    def source(self) -> Source | None:
        return self.sentence.source and self.sentence.source.of_token((self.given or self.suggested[0]).start)


def _suspects_in(given: Sentence, rated: Sentence, tagged: Sentence) -> Iterator[Suspect]:
    owners = {token: span for span in tagged.spans for token in range(span.start, span.end)}
    for span in rated.spans:
        if (others := sorted({owners[token] for token in range(span.start, span.end) if token in owners})) != [span]:
            ours = span.probability or 0.0
            theirs = min((other.probability or 0.0 for other in others), default=1 - ours)
            yield Suspect(theirs / max(ours + theirs, 1e-300), given, span, others)
    stretches = [*(span.pieces()[0] for span in given.spans), *given.unknown]
    marked = {token for start, end in stretches for token in range(start, end)}
    for span in tagged.spans:
        if marked.isdisjoint(range(span.start, span.end)):
            yield Suspect(span.probability or 0.0, given, None, [span])


def find_suspects(
    sentences: Iterable[Sentence], folds: int = 5, *, seed: int = 0, overlaps: str | None = None, **options: Any
) -> list[Suspect]:
    """Each place where a cross-validated model differs from the labels, the most doubtful first.

    Other options go to `semicrf.train`. Documents stay whole, unless there are fewer of them than folds.
    """
    flat = flatten(sentences, overlaps)
    rows = list(map(copy, in_rows(flat, splitter_for(flat))))
    if len({(index,) if row.document is None else row.document for index, row in enumerate(rows)}) < folds:
        for row in rows:
            row.document = None
    found: list[Suspect] = []
    for train, held_out in validation.folds(rows, folds, seed):
        tagger, threads = api.train(train, seed=seed, **options), options.get("threads")
        judged = tagger.rate_many(held_out, threads=threads), tagger.tag_many(held_out, threads=threads)
        for versions in zip(held_out, *judged, strict=True):
            found += _suspects_in(*versions)
    return sorted(found, key=lambda suspect: -suspect.doubt)
