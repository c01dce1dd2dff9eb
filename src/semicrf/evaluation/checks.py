"""Counts what a corpus holds, and finds what looks wrong in it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median
from typing import Any

from semicrf.findings import Finding, quoted
from semicrf.preparation import describe, overlapping
from semicrf.spans import Sentence, Source

OVERLAPS = "overlapping spans"
DISCONTINUOUS = "discontinuous spans"
DUPLICATES = "duplicate sentences"
SEVERAL_LABELS = "phrases under several labels"
IN_TRAIN = "sentences that are also in train"


def _source(sentence: Sentence, token: int | None = None) -> Source:
    source = sentence.source or Source("", 0)
    return Source(source.file, source.line) if token is None else source.of_token(token)


def counts_of(sentences: Sequence[Sentence]) -> dict[str, Any]:
    """How much there is, and for each label and each length in tokens, how many spans."""
    lengths: dict[str, list[int]] = {}
    longest: dict[str, tuple[int, Source]] = {}
    for sentence in sentences:
        for span in sentence.spans:
            length = sum(end - start for start, end in span.pieces()) if span.gaps else span.end - span.start
            lengths.setdefault(span.label, []).append(length)
            if span.label not in longest or length > longest[span.label][0]:
                longest[span.label] = length, _source(sentence, span.start)
    return {
        "documents": len({sentence.document for sentence in sentences} - {None}),
        "sentences": len(sentences),
        "tokens": sum(map(len, sentences)),
        "spans": sum(map(len, lengths.values())),
        "unknown_tokens": sum(end - start for sentence in sentences for start, end in sentence.unknown),
        "labels": {
            label: {"spans": len(sizes), "median": median(sizes), "longest": max(sizes), "at": str(longest[label][1])}
            for label, sizes in sorted(lengths.items())
        },
        "lengths": dict(sorted(Counter(size for sizes in lengths.values() for size in sizes).items())),
    }


def _tangles(sentences: Sequence[Sentence]) -> Iterator[Finding]:
    for sentence in sentences:
        for span, other in overlapping(sentence.spans):
            detail = f"{describe(sentence, span)} overlaps {describe(sentence, other)}."
            yield Finding(OVERLAPS, _source(sentence, span.start), detail)
        for span in sentence.spans:
            if span.gaps:
                detail = f"{describe(sentence, span)} is in {len(span.gaps) + 1} pieces."
                yield Finding(DISCONTINUOUS, _source(sentence, span.start), detail)


def _squeezed(text: str | None) -> str:
    return "".join((text or "").split())


def _repeats(sentences: Sequence[Sentence], train: Sequence[Sentence]) -> Iterator[Finding]:
    in_train = {_squeezed(sentence.text): sentence for sentence in reversed(train)}
    earlier: dict[str, Sentence] = {}
    for sentence in sentences:
        text = _squeezed(sentence.text)
        for kind, other in ((DUPLICATES, earlier.setdefault(text, sentence)), (IN_TRAIN, in_train.get(text, sentence))):
            if text and other is not sentence:
                ours, theirs = ([(_squeezed(s.text), s.label) for s in each.spans] for each in (sentence, other))
                detail = f"{quoted(sentence.text)} is also at {_source(other)}"
                detail += ", with other spans." if ours != theirs else "."
                yield Finding(kind, _source(sentence), detail)


def _several_labels(sentences: Sequence[Sentence]) -> Iterator[Finding]:
    """The commonest phrases first, each at the first use of its rarest label."""
    uses: dict[str, dict[str, list[Source]]] = {}
    for sentence in sentences:
        for span in sentence.spans:
            phrase = " ".join((span.text or "").split())
            uses.setdefault(phrase, {}).setdefault(span.label, []).append(_source(sentence, span.start))
    several = [(phrase, labels) for phrase, labels in uses.items() if len(labels) > 1]
    for phrase, labels in sorted(several, key=lambda entry: -sum(map(len, entry[1].values()))):
        ranked = sorted(labels.items(), key=lambda entry: -len(entry[1]))
        listing = ", ".join(f"{label} {len(places)} (first at {places[0]})" for label, places in ranked)
        yield Finding(SEVERAL_LABELS, ranked[-1][1][0], f"{quoted(phrase)}: {listing}.")


def problems_in(sentences: Sequence[Sentence], train: Sequence[Sentence] = ()) -> list[Finding]:
    """For sentences as they were read. Texts are compared without their white space."""
    return [*_tangles(sentences), *_repeats(sentences, train), *_several_labels(sentences)]
