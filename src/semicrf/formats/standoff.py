"""Makes sentences of texts whose spans are given as offsets, in whichever unit the tool counted."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import regex

from semicrf.errors import InputError
from semicrf.findings import Finding, quoted
from semicrf.formats.lines import DEEPEST
from semicrf.formats.options import Offsets, ReadOptions
from semicrf.marking import Mark, mark_up
from semicrf.spans import OUTSIDE, Sentence, Source, Stretch
from semicrf.text import Splitter

EMPTY_SPANS = "spans that hold no text, left out"
UNCERTAIN = "records whose offsets fit in more than one unit"


class Annotation(NamedTuple):
    pieces: tuple[Stretch, ...]  # in the tool's unit
    label: str
    quote: str | None = None  # the text that the tool says it has
    line: int | None = None


@dataclass
class Annotated:
    source: Source
    text: str
    annotations: list[Annotation]
    meta: dict[str, Any] = field(default_factory=dict)
    tokens: list[Stretch] | None = None  # the tool's own, in code points
    usual: Offsets = Offsets.CODE_POINTS  # the unit to take if nothing tells them apart


class _Unit(NamedTuple):
    offsets: Offsets
    line_end: int | None = None  # what one counts, if not what it is in the text
    first: int = 0  # the offset of the first character: 1 if a byte order mark was counted


# What may count as other than its number of code points, in each unit.
_IRREGULAR = {
    Offsets.CODE_POINTS: "(?!)",
    Offsets.UTF_16: r"[\U00010000-\U0010ffff]",
    Offsets.GRAPHEMES: r"\p{RI}{2}|[^\r\n](?:\p{M}|\p{Emoji_Modifier}|\u200d\p{Extended_Pictographic}?)++",
    Offsets.BYTES: r"[^\x00-\x7f]",
}
_UNITS = [_Unit(offsets, line_end) for offsets in list(Offsets)[:3] for line_end in (None, 1)]
_UNITS_IF_QUOTED = [
    _Unit(Offsets.BYTES),
    _Unit(Offsets.CODE_POINTS, 2),
    *(unit._replace(first=1) for unit in _UNITS[:4]),
]
_SPACED_LETTER = r"[[\p{L}\p{N}]--[\u0e00-\u0fff\u3000-\u9fff]]"
_INSIDE_A_WORD = regex.compile(rf"(?V1)(?<={_SPACED_LETTER}){_SPACED_LETTER}|\p{{M}}")
_SOLID = regex.compile(r"[\p{L}\p{N}\p{M}]")
_NOT_COMPARED = re.compile(r"\s|\\[nrt]")  # Label Studio quotes a line end as \n, and brat as a space


@cache
def _irregular(unit: _Unit) -> regex.Pattern[str]:
    return regex.compile(_IRREGULAR[unit.offsets] + r"|\r?\n" * bool(unit.line_end))


def _width(found: str, unit: _Unit) -> int:
    if found[-1] == "\n":
        return unit.line_end or len(found)
    return (
        len(found.encode(errors="replace")) if unit.offsets is Offsets.BYTES else 1 + (unit.offsets is Offsets.UTF_16)
    )


def _to_code_points(text: str, unit: _Unit) -> Callable[[int], int | None]:
    """From an offset in the unit to one in `text`, or to `None` if it is outside the text or within a character."""
    starts, ends, ahead = [], [], [unit.first]  # of each irregular character; how far the unit is ahead before it
    for match in _irregular(unit).finditer(text):
        starts.append(match.start() + ahead[-1])
        ahead.append(ahead[-1] + _width(match[0], unit) - len(match[0]))
        ends.append(match.end() + ahead[-1])

    def convert(offset: int) -> int | None:
        passed = bisect_left(starts, offset)
        within = passed > 0 and offset < ends[passed - 1]
        return offset - ahead[passed] if not within and 0 <= offset - ahead[passed] <= len(text) else None

    return convert


def in_utf_16(text: str) -> Callable[[int], int]:
    """From an offset in `text` to one as JavaScript counts."""
    wide = [match.start() for match in _irregular(_Unit(Offsets.UTF_16)).finditer(text)]
    return lambda offset: offset + bisect_left(wide, offset)


def _marks(record: Annotated, unit: _Unit) -> list[Mark | None]:
    """Each annotation in code points, or `None` if in this unit it does not fit the text."""
    convert, marks = _to_code_points(record.text, unit), list[Mark | None]()
    for pieces, label, quote, _ in record.annotations:
        placed: Any = tuple((convert(start), convert(end)) for start, end in pieces)
        fits = all(start is not None and end is not None and start <= end for start, end in placed)
        if fits and quote is not None:
            found = "".join(record.text[start:end] for start, end in placed)
            fits = found == quote or _NOT_COMPARED.sub("", found) == _NOT_COMPARED.sub("", quote)
        marks.append(Mark(placed, label) if fits else None)
    return marks


def _awkwardness(text: str, marks: Sequence[Mark]) -> int:
    """How many ends of the spans are inside a word, or on something other than a letter or digit."""
    pieces = [piece for mark in marks for piece in mark.pieces]
    inside = sum(bool(_INSIDE_A_WORD.match(text, edge)) for piece in pieces for edge in piece)
    return inside + sum(not _SOLID.match(text, at) for start, end in pieces for at in (start, max(end - 1, 0)))


def _misfit(record: Annotated, unit: _Unit) -> InputError:
    pieces, label, quote, line = record.annotations[_marks(record, unit).index(None)]
    start, end = pieces[0][0], pieces[-1][1]
    problem = f"does not fit in the text, which has {len(record.text)} characters."
    if quote is not None and 0 <= start <= end <= len(record.text):
        problem = f"should be {quoted(quote)}, but the text has {quoted(record.text[start:end])} there. Was it edited?"
    place = Source(record.source.file, line or record.source.line)
    return InputError(f"{place}: the span {label:.80} from {start} to {end} {problem}")


def _readings(record: Annotated, offsets: str | None) -> dict[_Unit, list[Mark]]:
    """The record's marks in each unit in which they all fit, the likeliest unit first."""
    size = sum(min(max(end - start, 0), len(record.text)) for each in record.annotations for start, end in each.pieces)
    if size > DEEPEST * len(record.text):
        raise InputError(f"{record.source}: the spans are nested over the limit of {DEEPEST} deep.")
    all_quoted = all(annotation.quote is not None for annotation in record.annotations)
    units = sorted(_UNITS + _UNITS_IF_QUOTED * all_quoted, key=lambda unit: unit.offsets != record.usual)
    if offsets:
        units = [_Unit(Offsets(offsets)), _Unit(Offsets(offsets), 1)]
    plain = record.text.isascii() and "\r" not in record.text
    readings: dict[_Unit, Any] = {}
    for unit in units:
        if None not in (marks := _marks(record, unit)):
            if all_quoted or plain:
                return {unit: marks}  # type: ignore[dict-item]
            readings[unit] = marks
    if not readings:
        raise _misfit(record, units[0])
    return readings


def _settled(records: Sequence[Annotated], offsets: str | None, findings: list[Finding]) -> list[list[Mark]]:
    """Each record's marks. Of the units that fit it, it takes the one that best fits the whole file."""
    readings = [_readings(record, offsets) for record in records]
    costs: Counter[_Unit] = Counter()
    for record, fitting in zip(records, readings, strict=True):
        if not record.text.isascii() or "\r" in record.text:
            for unit in _UNITS if any(annotation.quote is None for annotation in record.annotations) else ():
                costs[unit] += (
                    _awkwardness(record.text, fitting[unit]) if unit in fitting else 4 * len(record.annotations)
                )
    settled = []
    for record, fitting in zip(records, readings, strict=True):
        best = min(fitting, key=costs.__getitem__)
        settled.append(fitting[best])
        if any(costs[unit] == costs[best] and marks != fitting[best] for unit, marks in fitting.items()):
            detail = f"nothing shows what the offsets count, so they are taken as {best.offsets}; --offsets chooses."
            findings.append(Finding(UNCERTAIN, record.source, detail))
    return settled


def _trimmed(text: str, piece: Stretch) -> Stretch:
    inner = text[piece[0] : piece[1]]
    start = piece[1] - len(inner.lstrip())
    return start, start + len(inner.strip())


def standoff_sentences(records: Sequence[Annotated], options: ReadOptions, findings: list[Finding]) -> list[Sentence]:
    """One sentence for each record. Those without tokens are split in the way that best suits all the spans."""
    all_marks = [
        [
            Mark(tuple(_trimmed(record.text, piece) for piece in pieces), label)
            for pieces, label in marks
            if label != OUTSIDE
        ]
        for record, marks in zip(records, _settled(records, options.offsets, findings), strict=True)
    ]
    unsplit = [(r, marks) for r, marks in zip(records, all_marks, strict=True) if r.tokens is None]
    splitter = Splitter.fit([(r.text, list(chain(*(mark.pieces for mark in marks)))) for r, marks in unsplit])
    sentences = []
    for record, marks in zip(records, all_marks, strict=True):
        tokens = record.tokens or Sentence(splitter.split(record.text)[0], (), record.text).offsets
        sentence, spans = mark_up(record.text, tokens, marks)
        lines = {}
        for annotation, span in zip((a for a in record.annotations if a.label != OUTSIDE), spans, strict=True):
            if span is None:
                detail = f"the span {annotation.label:.80} at {annotation.pieces[0][0]} is empty or only white space."
                findings.append(
                    Finding(EMPTY_SPANS, Source(record.source.file, annotation.line or record.source.line), detail)
                )
            elif annotation.line:
                lines[span.start] = annotation.line
        token_lines = [lines.get(token, record.source.line) for token in range(len(sentence))] if lines else ()
        sentence.source, sentence.meta = record.source._replace(token_lines=token_lines), record.meta
        sentences.append(sentence)
    return sentences
