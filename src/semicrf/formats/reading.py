"""`read`: labelled sentences from files of any format."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, groupby, islice
from pathlib import Path

from semicrf.collector import collector_paused
from semicrf.errors import InputError
from semicrf.findings import UNANNOTATED, Finding, choices, warn_of
from semicrf.formats import sheets
from semicrf.formats.brat import brat_document
from semicrf.formats.columns import column_grids
from semicrf.formats.conllu import conllu_grids
from semicrf.formats.grid import labelled_sentences, sentences_of
from semicrf.formats.inline import inline_records
from semicrf.formats.json_values import json_values
from semicrf.formats.lines import Name, TextFile, name_of
from semicrf.formats.options import JSON_FORMATS, PLAIN_FORMATS, Format, Offsets, ReadOptions
from semicrf.formats.recognition import Names, files_of, labelled_format, listed
from semicrf.formats.records import decoded_cells, record_sentences
from semicrf.formats.spacy_docs import read_docs
from semicrf.formats.standoff import standoff_sentences
from semicrf.formats.tables import is_table, table_sentences
from semicrf.formats.tags import are_span_tags
from semicrf.spans import Sentence

GRIDS = {Format.CONLL: column_grids, Format.CONLLU: conllu_grids}


def _read_sheet(file: TextFile, kind: Format, options: ReadOptions, findings: list[Finding]) -> list[Sentence]:
    rows = sheets.sheet_rows(file, sheets.find_dialect(file, options, tabs=kind is Format.TSV))
    top = list(islice(rows, 200))
    if sheets.holds_records(top, options):
        records = sheets.sheet_records(chain(top, rows), file.name, options)
        filled = ((source, decoded_cells(row, options)) for source, row in records if any(row.values()))
        return record_sentences(filled, options, findings)
    grid = sheets.sheet_grid(chain(top, rows), file.name, options)
    return labelled_sentences(grid, options, findings) if grid else []


def _read_file(file: TextFile, kind: Format | None, options: ReadOptions, findings: list[Finding]) -> list[Sentence]:
    kind = kind or labelled_format(file, options)
    if kind in PLAIN_FORMATS:
        raise InputError(f"{file.name}: the format {kind} has no labels, so only `tag` reads it.")
    if kind in JSON_FORMATS:
        sentences = record_sentences(json_values(file), options, findings)
        if Path(file.name).name.startswith("unknown.json") and not any(sentence.spans for sentence in sentences):
            detail = "doccano exports under this name the documents that nobody has annotated."
            findings += [Finding(UNANNOTATED, sentence.source, detail) for sentence in sentences if sentence.source]
            return []
        return sentences
    if kind is Format.XML:
        return standoff_sentences(inline_records(file), replace(options, offsets=Offsets.CODE_POINTS), findings)
    if kind in (Format.CSV, Format.TSV):
        return _read_sheet(file, kind, options, findings)
    if (grid := next(GRIDS[kind]([file.all_lines()], file.name, options), None)) is None:
        return []
    if kind is Format.CONLLU and grid.layout.tag is None:
        choices.warning("%s: found no span tags. --tag-column names the labels to read, such as UPOS.", file.name)
        return sentences_of(grid, options, labelled=True)
    return labelled_sentences(grid, options, findings)


@collector_paused()
def read_with_findings(paths: Names, options: ReadOptions) -> tuple[list[Sentence], list[Finding]]:
    sentences: list[Sentence] = []
    findings: list[Finding] = []
    if is_table(paths):
        return table_sentences(paths, options, findings), findings
    for is_brat, files in groupby(files_of(paths, options), key=lambda entry: entry[1] is Format.BRAT):
        if is_brat:
            documents = [brat_document(Path(path), options.encoding, findings) for path, _ in files]
            sentences += standoff_sentences(list(filter(None, documents)), options, findings)
        else:
            for path, kind in files:
                if kind is Format.SPACY:
                    sentences += read_docs(path, findings)
                else:
                    sentences += _read_file(TextFile(path, options.encoding), kind, options, findings)
    asked = options.attribute_names or []
    for sentence in sentences if asked else ():
        if sentence.tokens and len(sentence.attributes) < len(asked):
            raise InputError(f"{sentence.source}: expected the attributes {', '.join(asked)}, with a value a token.")
    return sentences, findings


@collector_paused()
def read_tag_pairs(path: Name, options: ReadOptions) -> tuple[list[Sentence], list[Sentence], float]:
    """From a file whose last two columns are tags: gold and predicted sentences, and the tags' accuracy."""
    file, options = TextFile(path, options.encoding), replace(options, tag_column=-1)
    kind = Format(options.format or labelled_format(file, options))
    if kind in (Format.CSV, Format.TSV):
        grid = sheets.sheet_grid(sheets.sheet_rows(file, sheets.find_dialect(file, options)), file.name, options)
    else:
        lines = file.all_lines() if kind is Format.CONLL else []
        grid = next(column_grids([lines], file.name, options), None)
    findings: list[Finding] = []
    if grid is None or grid.layout.token >= len(grid.columns) - 2 or not _alike(*grid.columns[-2:]):
        raise InputError(
            f"{file.name}: expected a token, its right tag and its predicted tag on each line, with the tags last. "
            "If the predictions are in a file of their own, name both files."
        )
    gold = labelled_sentences(grid._replace(layout=grid.layout._replace(tag=len(grid.columns) - 2)), options, findings)
    predicted = labelled_sentences(grid, options, findings)
    warn_of(findings)
    return gold, predicted, sum(map(str.__eq__, *grid.columns[-2:])) / len(grid.lines)


def _alike(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether two columns can be tags of one kind, as those of part of speech and of names cannot."""
    return bool(set(first) & set(second)) or are_span_tags(first) == are_span_tags(second)


def read(
    path: Names,
    *,
    format: str | None = None,
    scheme: str | None = None,
    token_column: str | int | None = None,
    tag_column: str | int | None = None,
    text_column: str | int | None = None,
    tag_names: str | None = None,
    offsets: str | None = None,
    encoding: str = "utf-8",
    attributes: str | Sequence[str | int] | None = None,
) -> list[Sentence]:
    """The labelled sentences of a file, a folder, `"-"` for standard input, a list of those, or a table in memory.

    What an option does not give is recognised. An `InputWarning` counts whatever was repaired or left out.
    """
    options = ReadOptions(
        format, scheme, token_column, tag_column, text_column, tag_names, offsets, encoding, attributes
    )
    sentences, findings = read_with_findings(path, options)
    warn_of(findings)
    return sentences


def read_corpus(paths: Names, options: ReadOptions | None = None) -> list[Sentence]:
    """As `read`, for a caller that has no use for an empty file."""
    paths = listed(paths)
    sentences, findings = read_with_findings(paths, options or ReadOptions())
    warn_of(findings)
    if sentences:
        return sentences
    advice = "None of its records is annotated." if findings else "Expected a token and its tag on each line."
    raise InputError(f"{', '.join(map(name_of, paths))}: the corpus is empty. {advice}")
