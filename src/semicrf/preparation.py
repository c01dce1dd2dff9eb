"""Makes sentences as they were read fit for training: one layer of spans, in rows as the tagger splits them."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from enum import StrEnum
from itertools import accumulate, chain, pairwise

from semicrf.errors import InputError
from semicrf.findings import quoted
from semicrf.marking import mark_up, marks_of
from semicrf.spans import Sentence, Span
from semicrf.text import Splitter

_LONG_ROW, _PIECE_OF_A_LONG_ROW = 300, 100


class Overlaps(StrEnum):
    """Which to keep of spans that share a token."""

    LONGEST = "longest"
    SHORTEST = "shortest"


def overlapping(spans: Sequence[Span[str]]) -> Iterator[tuple[Span[str], Span[str]]]:
    """Each span that shares a token with an earlier one, and that one."""
    reach, last = 0, None
    for start, end, index in sorted((*piece, index) for index, span in enumerate(spans) for piece in span.pieces()):
        if last and start < reach:
            yield spans[index], last
        if end > reach:
            reach, last = end, spans[index]


def _is_flat(spans: Sequence[Span[str]]) -> bool:
    end = 0
    for span in spans:
        if span.start < end or span.gaps:
            return not any(span.gaps for span in spans) and not any(overlapping(spans))
        end = span.end
    return True


def _is_sound(sentence: Sentence) -> bool:
    """If not, it is passed on as it is, for training to refuse."""
    return all(0 <= start < end <= len(sentence) for start, end, _ in sentence.spans)


def describe(sentence: Sentence, span: Span[str]) -> str:
    return f"{quoted(span.text or ' '.join(sentence.tokens[span.start : span.end]))} ({span.label})"


def flatten(sentences: Iterable[Sentence], overlaps: Overlaps | str | None = None) -> list[Sentence]:
    """Sentences whose spans are continuous and do not overlap. Without `overlaps`, any other is refused.

    With it, each piece of a discontinuous span is a span, and of two equally long spans the first is kept.
    """
    if overlaps not in (None, *Overlaps):
        raise InputError(f"overlaps must be {' or '.join(Overlaps)}, not {overlaps!r}.")
    flat = list(sentences)
    for index, sentence in enumerate(flat):
        if _is_flat(sentence.spans) or not _is_sound(sentence):
            continue
        if overlaps is None:
            span, other = next(overlapping(sentence.spans), None) or (next(s for s in sentence.spans if s.gaps), None)
            fault = f"overlaps {describe(sentence, other)}" if other else "is discontinuous"
            raise InputError(
                f"{sentence.place(span, f'Sentence {index}')}: the span {describe(sentence, span)} {fault}, and tags "
                "hold one flat layer. Choose which spans to keep with --overlaps longest or --overlaps shortest."
            )
        sign = -1 if overlaps == Overlaps.LONGEST else 1
        pieces = [(*piece, span.label) for span in sentence.spans for piece in span.pieces()]
        taken, kept = bytearray(len(sentence)), []
        for start, end, label in sorted(pieces, key=lambda piece: (sign * (piece[1] - piece[0]), piece)):
            if taken.find(1, start, end) < 0:
                taken[start:end] = b"\1" * (end - start)
                kept.append((start, end, label))
        flat[index] = copy(sentence)
        flat[index].spans = sentence.located(sorted(kept))
    return flat


def splitter_for(sentences: Sequence[Sentence]) -> Splitter:
    """The splitter of a model that is trained on these sentences."""
    raw = [sentence for sentence in sentences if sentence.raw]
    if raw and 2 * sum(map(len, raw)) > sum(map(len, sentences)):
        return Splitter.fit([(s.text, [piece for mark in marks_of(s) for piece in mark.pieces]) for s in raw])
    return Splitter.learn([sentence.tokens for sentence in sentences])


def _split_anew(sentence: Sentence, splitter: Splitter) -> tuple[Sentence, list[int]]:
    """Raw text in the splitter's tokens, cut to fit its spans, and the tokens at which its sentences start."""
    tokens, lengths = splitter.split(sentence.text)
    offsets = Sentence(tokens, (), sentence.text).offsets
    unknown = [(sentence.offsets[start][0], sentence.offsets[end - 1][1]) for start, end in sentence.unknown]
    anew, _ = mark_up(sentence.text, offsets, marks_of(sentence), unknown)
    if (source := sentence.source) and source.token_lines:
        lines = [source.of_token(bisect_left(sentence.offsets, (start,))).line for start, _ in anew.offsets]
        source = source._replace(token_lines=lines)
    anew.source = source
    return anew, [bisect_left(anew.offsets, (offsets[first][0],)) for first in accumulate(lengths[:-1])]


def _rows(sentence: Sentence, starts: Iterable[int], document: str | int) -> Iterator[Sentence]:
    """The sentence, cut at `starts` and wherever else a row would be long, but never within a span."""
    within = bytearray(len(sentence) + 1)
    for start, end, _ in sentence.spans:
        within[start + 1 : end] = b"\1" * (end - start - 1)
    cuts = [0]
    for end in chain((start for start in starts if not within[start]), [len(sentence)]):
        while end - cuts[-1] > _LONG_ROW and (cut := within.find(0, cuts[-1] + _PIECE_OF_A_LONG_ROW, end)) > 0:
            cuts.append(cut)
        cuts.append(end)
    spans, unknown, source = sorted(sentence.spans), sorted(sentence.unknown), sentence.source
    span_starts, unknown_ends = [span.start for span in spans], [end - 1 for _, end in unknown]
    for first, last in pairwise(cuts):
        inside = spans[bisect_left(span_starts, first) : bisect_left(span_starts, last)]
        touching = unknown[bisect_left(unknown_ends, first) : bisect_left(unknown_ends, last) + 1]
        yield Sentence(
            sentence.tokens[first:last],
            [(start - first, end - first, label) for start, end, label in inside],
            document=document,
            source=source and source._replace(token_lines=source.token_lines[first:last]),
            attributes={name: values[first:last] for name, values in sentence.attributes.items()},
            unknown=[(max(start, first) - first, min(end, last) - first) for start, end in touching if start < last],
        )


def in_rows(sentences: Sequence[Sentence], splitter: Splitter) -> list[Sentence]:
    """What a model trains on. Raw text is split as the tagger will split it, and its rows make a document.

    Where most tokens are in long sentences, those are cut too: a model learns little from a few huge steps.
    """
    mostly_long = 2 * sum(size for size in map(len, sentences) if size > _LONG_ROW) > sum(map(len, sentences))
    rows: list[Sentence] = []
    for index, sentence in enumerate(sentences):
        to_cut = sentence.raw or (mostly_long and len(sentence) > _LONG_ROW)
        if to_cut and _is_sound(sentence):
            document = f"record {index}" if sentence.document is None else sentence.document
            rows += _rows(*(_split_anew(sentence, splitter) if sentence.raw else (sentence, [])), document)
        else:
            rows.append(sentence)
    return rows
