"""Reads CoNLL-U: ten named columns, of which MISC may hold span tags under a key such as NER."""

import re
from collections.abc import Collection, Iterable, Iterator

from semicrf.errors import InputError
from semicrf.formats.columns import NEW_DOCUMENT, is_blank
from semicrf.formats.grid import Grid
from semicrf.formats.layout import Layout, chosen_column, column_index
from semicrf.formats.options import ReadOptions
from semicrf.formats.tags import are_span_tags
from semicrf.schemes import Scheme
from semicrf.spans import OUTSIDE

NAMES = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"]
_MOST_LAYERS = 10  # of tags in MISC, to be named as other choices
_OWN_NAMES = "# global.columns = "  # of CoNLL-U Plus
_ROW = re.compile(r"\d+([-.]\d+)?(\t[^\t]*){5}\t(\d+|_)(\t[^\t]*){3}\s*")
_NOT_A_WORD = re.compile(r"\d+[-.]\d+\t")  # a token that is several words, or an empty node


def is_conllu(head: list[str]) -> bool:
    rows = [line for line in head if not is_blank(line) and line[0] != "#"]
    return head[0].startswith(_OWN_NAMES) or (bool(rows) and all(map(_ROW.fullmatch, rows)))


def _misc_columns(cells: Iterable[str]) -> dict[str, dict[int, str]]:
    """For each key, its value in the rows that have it."""
    values: dict[str, dict[int, str]] = {}
    for row, cell in enumerate(cells):
        for key, _, value in (entry.partition("=") for entry in cell.split("|") if cell != "_"):
            values.setdefault(key if value else "MISC tag", {})[row] = value or key
    return values


def _are_tags(values: Collection[str]) -> bool:
    return are_span_tags(values) and any("-" in value for value in values)


def _with_layout(
    name: str, names: list[str], rows: list[list[str]], options: ReadOptions
) -> tuple[Layout, list[list[str]]]:
    columns, wanted = [list(column) for column in zip(*rows, strict=True)], options.tag_column
    span_tags = [index for index in range(3, len(names)) if are_span_tags(columns[index])]
    if "MISC" in names and (wanted is None or column_index(wanted, names) is None):
        keys = _misc_columns(columns[names.index("MISC")])
        if wanted is None:
            chosen = [key for key, values in keys.items() if "Translit" not in key and _are_tags(values.values())]
        else:
            chosen = [key for key in keys if key.casefold() == str(wanted).casefold()]
        for key in chosen[-_MOST_LAYERS:]:
            span_tags.append(len(columns))
            names, columns = [*names, key], [*columns, [keys[key].get(row, OUTSIDE) for row in range(len(rows))]]
    token = chosen_column(options.token_column or "FORM", names, name)
    tag = next(reversed(span_tags), None) if wanted is None else chosen_column(wanted, names, name)
    return Layout(names, token, tag, span_tags, [0] * (names[0] == "ID"), None, None), columns


def conllu_grids(runs: Iterable[list[str]], name: str, options: ReadOptions) -> Iterator[Grid]:
    names, number, document = NAMES, 0, None
    for lines in runs:
        rows: list[list[str]] = []
        numbers, gaps, documents = [], {0}, {0: document} if document else {}
        for line in lines:
            number += 1
            if is_blank(line):
                gaps.add(len(rows))
            elif line.startswith(_OWN_NAMES) and number == 1:
                names = line.removeprefix(_OWN_NAMES).split() or NAMES
            elif NEW_DOCUMENT.match(line):
                document = documents[len(rows)] = f"{name}:{number}"
            elif line[0] != "#" and not _NOT_A_WORD.match(line):
                rows.append(line.rstrip().split("\t" if "\t" in line else None))
                numbers.append(number)
                if len(rows[-1]) != len(names):
                    raise InputError(f"{name}:{number}: {len(rows[-1])} columns here, but CoNLL-U has {len(names)}.")
        if rows:
            yield Grid(name, *_with_layout(name, names, rows, options), numbers, gaps, documents, Scheme.TOKEN)
