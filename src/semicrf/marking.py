"""Turns spans that were marked on the characters of a text into spans of tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from semicrf.spans import DiscontinuousSpan, Sentence, Span, Stretch


class Mark(NamedTuple):
    """A span in characters."""

    pieces: tuple[Stretch, ...]
    label: str


def marks_of(sentence: Sentence) -> list[Mark]:
    offsets = sentence.offsets if sentence.spans else []
    return [
        Mark(tuple((offsets[start][0], offsets[end - 1][1]) for start, end in span.pieces()), span.label)
        for span in sentence.spans
    ]


def runs_of(text: str, marks: Sequence[Mark]) -> Iterator[tuple[str, list[int], list[int]]]:
    """The text, cut at every end of a mark. With each run, the marks that hold it and those that it ends."""
    starting: dict[int, list[tuple[int, int]]] = {}
    for index, mark in enumerate(marks):
        for start, end in mark.pieces:
            starting.setdefault(start, []).append((end, index))
    edges = {edge for mark in marks for piece in mark.pieces for edge in piece}
    holding: list[tuple[int, int]] = []
    for start, end in pairwise(sorted({0, len(text), *edges})):
        holding = sorted(entry for entry in holding + starting.get(start, []) if entry[0] > start)
        yield text[start:end], [index for _, index in holding], [index for last, index in holding if last == end]


def _joined(pieces: Iterable[Stretch]) -> list[Stretch]:
    """In order, without the empty ones, and as one where they touch."""
    joined: list[Stretch] = []
    for start, end in sorted(piece for piece in pieces if piece[0] < piece[1]):
        if joined and start <= joined[-1][1]:
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return joined


def span_of(pieces: Iterable[Stretch], label: str) -> Span[str] | None:
    """The span that has these stretches of tokens, if there are any."""
    joined = _joined(pieces)
    if len(joined) > 1:
        gaps = tuple((before[1], after[0]) for before, after in pairwise(joined))
        return DiscontinuousSpan(joined[0][0], joined[-1][1], label, gaps=gaps)
    return Span(*joined[0], label) if joined else None


def mark_up(
    text: str, offsets: Sequence[Stretch], marks: Sequence[Mark], unknown: Sequence[Stretch] = ()
) -> tuple[Sentence, list[Span[str] | None]]:
    """A raw sentence with the tokens at `offsets`, cut wherever a mark starts or ends inside one, and each mark's span.

    A mark that holds no token, such as one of white space, has no span.
    """
    edges = sorted({edge for piece in chain(unknown, *(mark.pieces for mark in marks)) for edge in piece})
    cut: list[Stretch] = []
    for start, end in offsets:
        inside = edges[bisect_right(edges, start) : bisect_left(edges, end)]
        cut += pairwise([start, *inside, end]) if inside else [(start, end)]
    starts = [start for start, _ in cut]

    def in_tokens(pieces: Iterable[Stretch]) -> list[Stretch]:
        return [(bisect_left(starts, start), bisect_left(starts, end)) for start, end in pieces]

    spans = [span_of(in_tokens(mark.pieces), mark.label) for mark in marks]
    tokens = [text[start:end] for start, end in cut]
    sentence = Sentence(tokens, (), text, cut, unknown=_joined(in_tokens(unknown)), raw=True)
    sentence.spans = sentence.located(sorted({span for span in spans if span}))
    return sentence, spans
