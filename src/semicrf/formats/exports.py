"""Sentences in the forms that annotation tools import."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from semicrf.errors import InputError
from semicrf.formats.standoff import in_utf_16
from semicrf.formats.writers import beside_meta, record_of, tags_of
from semicrf.marking import marks_of
from semicrf.preparation import describe
from semicrf.schemes import Scheme
from semicrf.spans import Sentence, Span

_XML_NAME = re.compile(r"(?!(?i:xml))[A-Za-z_][A-Za-z0-9_.-]*")
_ON_ONE_LINE = re.compile(r"\S(?:[^\r\n\t\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?")
_FIELDS_WITH_SPANS = ("spans", "entities", "label", "labels", "annotations", "relations", "readings")


def cannot_hold(sentence: Sentence, span: Span[str], why: str) -> InputError:
    return InputError(f"{sentence.place(span, 'A sentence')}: the span {describe(sentence, span)} {why}")


def _whole_spans(sentence: Sentence, tool: str) -> list[Span[str]]:
    for span in sentence.spans:
        if span.gaps:
            advice = "Write brat or jsonl, or take its pieces as spans with --overlaps."
            raise cannot_hold(sentence, span, f"is discontinuous, which {tool} cannot hold. {advice}")
    return sentence.located(sentence.spans)


def _other_fields(sentence: Sentence) -> dict[str, Any]:
    """Its fields, of which any that could be taken for the spans is renamed."""
    record = beside_meta(sentence.meta, dict.fromkeys(_FIELDS_WITH_SPANS))
    return {name: value for name, value in record.items() if name not in _FIELDS_WITH_SPANS}


def _numbered(sentences: Iterable[Sentence]) -> Iterator[tuple[Sentence, dict[str, Any]]]:
    """Each sentence, with fields for its document and attributes if it has them."""
    documents: dict[str | int, int] = {}
    for sentence in sentences:
        fields: dict[str, Any] = {"attributes": sentence.attributes} if sentence.attributes else {}
        if sentence.document is not None and "document" not in sentence.meta:
            fields["document"] = documents.setdefault(sentence.document, len(documents) + 1)
        yield sentence, fields


def span_records(sentences: Iterable[Sentence]) -> Iterator[dict[str, Any]]:
    """The records that `tag` writes, with all else that a sentence holds."""
    for sentence, fields in _numbered(sentences):
        yield beside_meta(record_of(sentence), fields | ({"unknown": sentence.unknown} if sentence.unknown else {}))


def tag_records(sentences: Iterable[Sentence], scheme: Scheme) -> Iterator[dict[str, Any]]:
    for sentence, fields in _numbered(sentences):
        text = {"text": sentence.text} if sentence.has_own_text else {}
        tags = {"tokens": sentence.tokens, "ner_tags": tags_of(sentence, scheme)}
        yield beside_meta(_other_fields(sentence), text | tags | fields)


def doccano_records(sentences: Iterable[Sentence]) -> Iterator[dict[str, Any]]:
    """doccano counts UTF-16 units, as JavaScript does."""
    for sentence in sentences:
        place = in_utf_16(sentence.text)
        spans = [[place(s.start_char or 0), place(s.end_char or 0), s.label] for s in _whole_spans(sentence, "doccano")]
        yield beside_meta(_other_fields(sentence), {"text": sentence.text, "label": spans})


def prodigy_records(sentences: Iterable[Sentence]) -> Iterator[dict[str, Any]]:
    for sentence in sentences:
        text = sentence.text
        tokens = [
            {"text": text[start:end], "start": start, "end": end, "id": index, "ws": text[end : end + 1].isspace()}
            for index, (start, end) in enumerate(sentence.offsets)
        ]
        spans = [
            {"start": s.start_char, "end": s.end_char, "text": s.text, "label": s.label}
            | {"token_start": s.start, "token_end": s.end - 1}
            for s in _whole_spans(sentence, "Prodigy")
        ]
        yield beside_meta(_other_fields(sentence), {"text": text, "tokens": tokens, "spans": spans}) | {
            "answer": "accept"
        }


def label_studio_tasks(sentences: Iterable[Sentence]) -> Iterator[dict[str, Any]]:
    """For a project whose Labels are named "label" and whose Text is named "text", as in its template for names."""
    for sentence in sentences:
        results = [
            {"id": f"span{index}", "from_name": "label", "to_name": "text", "type": "labels"}
            | {"value": {"start": s.start_char, "end": s.end_char, "text": s.text, "labels": [s.label]}}
            for index, s in enumerate(_whole_spans(sentence, "Label Studio"), 1)
        ]
        yield {"data": beside_meta(sentence.meta, {"text": sentence.text}), "annotations": [{"result": results}]}


def brat_files(sentences: Sequence[Sentence]) -> Iterator[tuple[str, str]]:
    """The name and content of a .txt and an .ann file for each sentence. Documents from brat keep their names."""
    names = [Path(s.source.file).stem for s in sentences if s.source and s.source.file.endswith(".ann")]
    if len(set(names)) < len(sentences):
        names = [str(number).zfill(len(str(len(sentences)))) for number in range(1, len(sentences) + 1)]
    for name, sentence in zip(names, sentences, strict=True):
        text, lines = sentence.text, []
        for number, (span, mark) in enumerate(zip(sentence.spans, marks_of(sentence), strict=True), 1):
            if len(span.label.split()) != 1:
                raise cannot_hold(sentence, span, "has a space in its label, which brat cannot hold.")
            pieces = [match for piece in mark.pieces for match in _ON_ONE_LINE.finditer(text, *piece)]
            places = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
            lines.append(f"T{number}\t{span.label} {places}\t{' '.join(piece[0] for piece in pieces)}\n")
        yield f"{name}.txt", text
        yield f"{name}.ann", "".join(lines)
    labels = sorted({span.label for sentence in sentences for span in sentence.spans})
    yield "annotation.conf", "\n".join(["[entities]", *labels, "[relations]", "[events]", "[attributes]", ""])


def _inline(sentence: Sentence) -> str:
    from xml.sax.saxutils import escape, quoteattr  # it imports urllib and ssl, which other formats are spared

    text, parts, written = sentence.text, [], 0
    unclosed: list[tuple[Span[str], str]] = []

    def write_to(end: int | None, markup: str) -> None:
        nonlocal written
        parts.append(escape(text[written:end], {"\r": "&#13;"}) + markup)
        written = end or 0

    def close_until(token: int) -> None:
        while unclosed and unclosed[-1][0].end <= token:
            span, name = unclosed.pop()
            write_to(span.end_char, f"</{name}>")

    for span in sorted(_whole_spans(sentence, "inline XML"), key=lambda span: (span.start, -span.end)):
        close_until(span.start)
        if unclosed and span.end > unclosed[-1][0].end:
            other = describe(sentence, unclosed[-1][0])
            raise cannot_hold(sentence, span, f"crosses {other}, which XML cannot hold. Choose one with --overlaps.")
        plain = _XML_NAME.fullmatch(span.label)
        write_to(span.start_char, f"<{span.label}>" if plain else f"<span label={quoteattr(span.label)}>")
        unclosed.append((span, span.label if plain else "span"))
    close_until(len(sentence))
    write_to(len(text), "")
    return "".join(parts)


def as_xml(sentences: Iterable[Sentence]) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<dataset xml:space="preserve">\n'
    for sentence in sentences:
        yield f"  <sequence>{_inline(sentence)}</sequence>\n"
    yield "</dataset>\n"
