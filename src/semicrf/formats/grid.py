"""Makes sentences of a table that has a token in each row, from a column file or a spreadsheet."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from semicrf.errors import InputError
from semicrf.findings import Finding
from semicrf.formats.layout import Column, Layout, announce, chosen_column, repeats
from semicrf.formats.options import ReadOptions
from semicrf.formats.tags import apply_tags
from semicrf.schemes import Scheme
from semicrf.spans import Sentence, Source

DOCUMENT_START = "-DOCSTART-"


class Grid(NamedTuple):
    name: str
    layout: Layout
    columns: Sequence[Column]
    lines: Sequence[int]  # of each row
    gaps: set[int]  # the rows that follow a blank line
    documents: dict[int, str]  # by the row at which each starts
    unprefixed: Scheme = Scheme.BARE  # how to read tags that have no prefixes


def _changes(column: Column) -> Iterator[tuple[int, str]]:
    """The rows at which a new value starts. An empty cell goes on with the value above."""
    current = ""
    for row, value in enumerate(column):
        if value and value != current:
            yield row, (current := value)


def _counted_starts(column: Column) -> list[int]:
    """Where sentences start, by a column that numbers them or else their tokens."""
    if repeats(column):
        return [row for row, _ in _changes(column)]
    numbers = [float(value.partition("-")[0]) for value in column]
    return [row for row, (a, b) in enumerate(pairwise(numbers), 1) if b < a or a == b == 1]


def _attribute_columns(grid: Grid, options: ReadOptions, labelled: bool) -> list[int]:
    layout, asked = grid.layout, options.attribute_names
    tag = layout.tag if labelled else None
    if asked is None:
        taken = {layout.token, layout.sentence, layout.document, *layout.counters, tag}
        return [index for index in range(len(layout.names)) if index not in taken]
    chosen = [chosen_column(name, layout.names, grid.name) for name in asked]
    if tag is not None and tag in chosen:
        raise InputError(f"{grid.name}: column {layout.names[tag]} has the tags, so it cannot be an attribute too.")
    return chosen


def sentences_of(grid: Grid, options: ReadOptions, labelled: bool) -> list[Sentence]:
    """Sentences without spans. Unless `labelled`, the tags are one more attribute."""
    name, layout, columns, lines, starts, documents, _ = grid
    if layout.document is not None:
        documents = {row: f"{name}:{value}" for row, value in _changes(columns[layout.document])}
    if layout.sentence is not None:
        starts = starts | {row for row, _ in _changes(columns[layout.sentence])}
    elif starts <= {0, len(lines)}:
        starts = {row for index in layout.counters for row in _counted_starts(columns[index])}
    attributes = [(layout.names[index], list(columns[index])) for index in _attribute_columns(grid, options, labelled)]
    tokens, document, sentences = list(columns[layout.token]), None, []
    parts = [slice(*ends) for ends in pairwise(sorted({0, *starts, *documents, len(lines)}))]
    for rows in parts:
        document, top, bottom = documents.get(rows.start, document), lines[rows.start], lines[rows.stop - 1] + 1
        its_lines = range(top, bottom) if bottom - top == rows.stop - rows.start else lines[rows]
        sentences.append(Sentence(tokens[rows], (), None, None, document, Source(name, top, its_lines)))
    for heading, column in attributes:
        for sentence, rows in zip(sentences, parts, strict=True):
            sentence.attributes[heading] = column[rows]
    return sentences


def labelled_sentences(grid: Grid, options: ReadOptions, findings: list[Finding]) -> list[Sentence]:
    if grid.layout.tag is None:
        raise InputError(
            f"{grid.name}:{grid.lines[0]}: found no column of tags. Expected a token and its tag on each line."
        )
    if not any(grid.columns[grid.layout.token]):
        raise InputError(f"{grid.name}:{grid.lines[0]}: the column of tokens is empty. --token-column names another.")
    if options.tag_column is None:
        announce(grid.layout, grid.name)
    sentences = sentences_of(grid, options, labelled=True)
    apply_tags(sentences, grid.columns[grid.layout.tag], options, findings, grid.unprefixed)
    return sentences
