"""Streams what is to be tagged: text, records with a text, or the sentences of a labelled format."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from semicrf.errors import InputError
from semicrf.formats import label_studio, sheets
from semicrf.formats.brat import beside
from semicrf.formats.columns import at_blanks, column_grids, runs_of_sentences
from semicrf.formats.fields import Record, find_key
from semicrf.formats.grid import sentences_of
from semicrf.formats.inline import inline_records
from semicrf.formats.json_values import json_values, to_json
from semicrf.formats.layout import chosen_column, column_index, is_header, names_tokens
from semicrf.formats.lines import Name, TextFile, name_of
from semicrf.formats.options import JSON_FORMATS, Format, ReadOptions
from semicrf.formats.reading import GRIDS
from semicrf.formats.recognition import Names, files_of, listed, marked_up_format
from semicrf.formats.records import TEXT_KEYS, as_record, no_text, tokenised, unwrapped
from semicrf.formats.spacy_docs import read_docs
from semicrf.schemes import split_tag
from semicrf.spans import Sentence, Source

_LINES_TO_TELL_THE_FORMAT, _RECORDS_TO_FIND_THE_TEXT = 50, 1000
_COLUMN_SUFFIXES = {".conll", ".iob", ".iob2", ".bio"}
_XML_FOR_CERTAIN = re.compile(r"\s*+(<\?xml|<[^<>]++>\s*?[\r\n])")


def _has_tags(file: TextFile, options: ReadOptions) -> bool:
    """Whether the lines are rows with tags, and not text that happens to look a little like them."""
    try:
        grid = next(column_grids([file.head_lines[:_LINES_TO_TELL_THE_FORMAT]], file.name, options), None)
    except InputError:
        return False
    tags = set(grid.columns[grid.layout.tag]) - {"?"} if grid and grid.layout.tag is not None else set()
    return all(map(split_tag, tags)) and any(tag in ("O", "o") or tag.startswith(("B-", "I-")) for tag in tags)


def _is_token_sheet(file: TextFile, options: ReadOptions) -> bool:
    """Whether the lines are surely a token in each row, and not text that has commas."""
    rows = sheets.find_dialect(file, options).sample(file.head_lines)
    if len(rows) < 2 or len(set(map(len, rows))) > 1:
        return False
    headed = is_header(rows[0], options) and names_tokens(rows[0])
    return headed or (sheets.has_tag_cells(rows) and any("O" in row[1:] for row in rows))


def _recognise(file: TextFile, options: ReadOptions, plain: Format) -> Format:
    kind = marked_up_format(file)
    if kind and (kind is not Format.XML or file.suffix == ".xml" or _XML_FOR_CERTAIN.match(file.head)):
        return kind
    if options.text_column is not None:
        return Format.TSV if file.suffix == ".tsv" else Format.CSV
    if file.suffix in _COLUMN_SUFFIXES or options.token_column or _has_tags(file, options):
        return Format.CSV if sheets.looks_like_a_sheet(file, options) else Format.CONLL
    if file.suffix == ".tsv":
        return Format.TSV
    return Format.CSV if file.suffix != ".txt" and _is_token_sheet(file, options) else plain


def _of_record(record: Record, source: Source, options: ReadOptions) -> Sentence:
    """A sentence with no tokens, if they are still to be split from its text. It keeps the record's fields."""
    if isinstance(record.get("text"), str) and options.token_column is None:
        options = replace(options, token_column="tokens")  # beside a text, a list of words may be anything
    if options.text_column is None and (sentence := tokenised(record, source, options)) is not None:
        try:
            _ = sentence.offsets
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
        return sentence
    fields = record["data"] if label_studio.is_task(record) else record
    key = find_key(fields, options.text_column, TEXT_KEYS, str) or find_key(
        fields, options.text_column, ["text"], object
    )
    if fields is not record:
        key = label_studio.text_key(fields, options)
    if (key is None and options.text_column is None) or (key and isinstance(fields[key], dict | list)):
        raise no_text(fields, source, options)
    text = fields[key] if key else None
    return Sentence(
        [], (), text if isinstance(text, str) else "" if text is None else to_json(text), source=source, meta=record
    )


def _json_inputs(values: Iterable[tuple[Source, Any]], options: ReadOptions) -> Iterator[Sentence]:
    def each() -> Iterator[Sentence]:
        for source, value in unwrapped(values, options):
            if (record := as_record(value)) is None:
                raise InputError(
                    f'{source}: expected an object with a string "text", or with a list of strings "tokens".'
                )
            yield _of_record(record, source, options)

    sentences, first = each(), []
    if options.text_column is not None:  # a record may lack the field, but if all do then it is misspelt
        for sentence in islice(sentences, _RECORDS_TO_FIND_THE_TEXT):
            first.append(sentence)
            if sentence.text or find_key(sentence.meta, options.text_column, (), object):
                break
        else:
            if first and first[0].source:
                raise no_text(first[0].meta, first[0].source, options)
    return chain(first, sentences)


def _sheet_inputs(file: TextFile, kind: Format, options: ReadOptions) -> Iterator[Sentence]:
    rows = sheets.sheet_rows(file, sheets.find_dialect(file, options, tabs=kind is Format.TSV))
    top = list(islice(rows, sheets.TOP_ROWS))
    has_text = options.text_column is not None or any(column_index("text", cells) is not None for _, cells in top)
    by_token = any(is_header(cells, options) and names_tokens(cells) for _, cells in top)
    tagged = sheets.has_tag_cells([cells for _, cells in top])
    if options.text_column is None and (by_token or tagged):
        grid = sheets.sheet_grid(chain(top, rows), file.name, options)
        yield from sentences_of(grid, options, labelled=False) if grid else ()
        return
    key = None
    for source, record in sheets.sheet_records(chain(top, rows), file.name, options):
        if key is None:
            if not has_text:
                raise InputError(
                    f"{file.name}: name the column to tag with --text-column. "
                    f"The columns are {', '.join(record):.500}. To tag each line whole, use --from text."
                )
            key = list(record)[chosen_column(options.text_column or "text", list(record), file.name)]
        yield Sentence([], (), record[key], source=source, meta=record)


def _inputs(file: TextFile, kind: Format, options: ReadOptions, several: bool) -> Iterable[str | Sentence]:
    if kind in JSON_FORMATS:
        return _json_inputs(json_values(file), options)
    if kind in (Format.CSV, Format.TSV):
        return _sheet_inputs(file, kind, options)
    if kind in GRIDS:
        grids = GRIDS[kind](runs_of_sentences(file), file.name, options)
        return chain.from_iterable(sentences_of(grid, options, labelled=False) for grid in grids)
    if kind is Format.XML:
        return (Sentence([], (), each.text, source=each.source, meta=each.meta) for each in inline_records(file))
    if kind in (Format.DOCUMENT, Format.BRAT):
        return [Sentence([], (), file.whole(), source=Source(file.name, 1), meta={"file": file.name})]
    if kind is Format.TEXT and not several:
        return chain.from_iterable(file.blocks())
    meta = {"file": file.name} if several else {}
    return (
        Sentence(at_blanks(line) if kind is Format.TOKENS else [], (), line, meta=dict(meta))
        for _, line in file.lines()
    )


def stream_inputs(paths: Names, options: ReadOptions) -> Iterator[str | Sentence]:
    """One input for each record or sentence. Plain text is an input a line, but in a folder an input a file."""
    paths, options = listed(paths), options.with_attributes()
    files, named = files_of(paths, options), set(map(name_of, paths))

    def of_file(path: Name, kind: Format | None) -> Iterable[str | Sentence]:
        if kind is Format.SPACY:
            return read_docs(path, None)
        file = TextFile((beside(Path(path), ".txt") or path) if kind is Format.BRAT else path, options.encoding)
        kind = kind or _recognise(file, options, Format.TEXT if file.name in named else Format.DOCUMENT)
        return _inputs(file, kind, options, several=len(files) > 1)

    return chain.from_iterable(of_file(path, kind) for path, kind in files)
