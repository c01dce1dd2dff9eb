"""Sentences as JSON Lines, columns or a spreadsheet, one piece of text at a time."""

import csv
import io
import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import msgspec

from semicrf.errors import InputError
from semicrf.formats.conllu import NAMES
from semicrf.formats.grid import DOCUMENT_START
from semicrf.formats.json_values import to_json
from semicrf.formats.sheets import escaped, inert
from semicrf.schemes import UNKNOWN, Scheme, to_tags
from semicrf.spans import OUTSIDE, Sentence, Span

BETWEEN_VALUES = " | "


def beside_meta(meta: dict[str, Any], fields: dict[str, Any]) -> dict[str, Any]:
    """A record's own fields, and then these. One of its own that would be overwritten is renamed."""
    record = dict(meta)
    for name in fields if meta else ():
        if name in record and (name != "text" or record[name] != fields[name]):
            kept = f"input_{name}"
            while kept in record:
                kept = f"input_{kept}"
            record[kept] = record.pop(name)
    return record | fields


def span_records(spans: list[Span[str]]) -> list[dict[str, Any]]:
    records: list[dict[str, Any]] = msgspec.to_builtins(spans)
    return records


def record_of(sentence: Sentence) -> dict[str, Any]:
    fields: dict[str, Any] = {"text": sentence.text, "tokens": sentence.tokens, "spans": sentence.spans}
    if sentence.readings:
        fields["readings"] = [{"probability": p, "spans": spans} for spans, p in sentence.readings]
    if sentence.alternatives is not None:
        fields["alternatives"] = sentence.alternatives
    if sentence.probability is not None:
        fields["probability"] = sentence.probability
    return beside_meta(sentence.meta, fields) if sentence.meta else fields


def as_jsonl(sentences: Iterable[Sentence]) -> Iterator[str]:
    return (to_json(record_of(sentence)) + "\n" for sentence in sentences)


def tags_of(sentence: Sentence, scheme: Scheme) -> list[str]:
    tags = to_tags(sentence.spans, len(sentence), scheme)
    for start, end in sentence.unknown:
        tags[start:end] = [UNKNOWN if tag == OUTSIDE else tag for tag in tags[start:end]]
    return tags


def _attribute(sentence: Sentence, name: str) -> list[str]:
    return [value if value.strip() else "_" for value in sentence.attributes.get(name, [""] * len(sentence))]


def _lines(columns: Sequence[Sequence[str]], sentence: Sentence, index: int) -> str:
    rows = "\n".join(map("\t".join, zip(*columns, strict=True))) + "\n" * bool(sentence.tokens)
    if rows.count("\t") != len(sentence) * (len(columns) - 1) or rows.count("\n") != len(sentence) or "\r" in rows:
        place = sentence.source or f"Input {index}"
        raise InputError(f"{place}: a token holds a tab or a line break, which columns cannot. Write JSON Lines.")
    return rows


def as_columns(
    sentences: Iterable[Sentence], scheme: Scheme = Scheme.BIO, attributes: Sequence[str] = ()
) -> Iterator[str]:
    """A token, those attributes and a tag on each line, between tabs. Readings are comments."""
    if not all(map(str.isdecimal, attributes)):
        yield "\t".join(["token", *attributes, "tag"]) + "\n"
    document, heading = None, "\t".join([DOCUMENT_START, *["-X-"] * len(attributes), OUTSIDE])
    for index, sentence in enumerate(sentences, 1):
        if sentence.document != document:
            document = sentence.document
            yield f"{heading}\n\n"
        for rank, (spans, probability) in enumerate(sentence.readings if sentence.tokens else (), 1):
            yield f"# reading {rank} = {probability:.6g} {' '.join(to_tags(spans, len(sentence), scheme))}\n"
        columns = [sentence.tokens, *(_attribute(sentence, name) for name in attributes), tags_of(sentence, scheme)]
        yield _lines(columns, sentence, index) + "\n"


def as_conllu(sentences: Iterable[Sentence], scheme: Scheme) -> Iterator[str]:
    """The tags are in MISC, under the key NER."""
    document = None
    for index, sentence in enumerate(sentences, 1):
        misc = [
            "|".join(
                [*(entry for entry in cell.split("|") if entry != "_" and not entry.startswith("NER=")), f"NER={tag}"]
            )
            for cell, tag in zip(_attribute(sentence, "MISC"), tags_of(sentence, scheme), strict=True)
        ]
        numbers = list(map(str, range(1, len(sentence) + 1)))
        columns = [numbers, sentence.tokens, *(_attribute(sentence, name) for name in NAMES[2:-1]), misc]
        heading, document = "# newdoc\n" * (sentence.document != document), sentence.document
        if sentence.tokens:
            text = " ".join(sentence.text.split())
            yield f"{heading}# sent_id = {index}\n# text = {text}\n{_lines(columns, sentence, index)}\n"


def _sheet(rows: Iterable[Iterable[str]], delimiter: str) -> Iterator[str]:
    writer = csv.writer(line := io.StringIO(), delimiter=delimiter)
    for row in rows:
        writer.writerow(row)
        yield line.getvalue()
        line.seek(0)
        line.truncate()


def as_token_sheet(
    sentences: Sequence[Sentence], scheme: Scheme, attributes: Sequence[str], delimiter: str
) -> Iterator[str]:
    """A token in each row, after the numbers of its document, if there are documents, and its sentence."""
    documents = {name: str(number) for number, name in enumerate(dict.fromkeys(s.document for s in sentences), 1)}
    first = 0 if documents.keys() - {None} else 1
    rows = (
        (documents[sentence.document], str(number), *row)
        for number, sentence in enumerate(sentences, 1)
        for row in zip(
            sentence.tokens,
            *(_attribute(sentence, name) for name in attributes),
            tags_of(sentence, scheme),
            strict=True,
        )
    )
    header = ("document", "sentence", "token", *attributes, "tag")
    return _sheet((map(escaped, row[first:]) for row in chain([header], rows)), delimiter)


def _cell(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else to_json(value)


def as_field_sheet(sentences: Iterable[Sentence], labels: Sequence[str], delimiter: str = ",") -> Iterator[str]:
    """A row for each sentence: its own fields, and a column for each label.

    The header must name the fields of every record, so the rows wait in a temporary file.
    """
    names: dict[str, None] = {}
    added = list(labels)
    with tempfile.TemporaryFile("w+", encoding="ascii") as waiting:
        for sentence in sentences:
            own = {name: _cell(value) for name, value in sentence.meta.items()}
            if not own or (sentence.text and sentence.text not in own.values()):
                own = beside_meta(own, {"text": sentence.text})
            names |= dict.fromkeys(own)
            found = sentence.fields()
            cells = [BETWEEN_VALUES.join(found.get(label, ())) for label in labels]
            if sentence.readings:
                added = [*labels, "readings"]
                readings = [{"probability": p, "fields": sentence.with_spans(s).fields()} for s, p in sentence.readings]
                cells.append(to_json(readings))
            waiting.write(json.dumps([own, cells]) + "\n")
        header = list(names := names or {"text": None})
        for name in added:
            while name in header:
                name += "_spans"
            header.append(name)
        waiting.seek(0)
        rows = ([*(own.get(name, "") for name in names), *cells] for own, cells in map(json.loads, waiting))
        yield from _sheet((map(inert, row) for row in chain([header], rows)), delimiter)
