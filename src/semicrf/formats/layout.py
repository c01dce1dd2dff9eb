"""Works out what each column holds in a table that has a token in each row."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from semicrf.errors import InputError
from semicrf.findings import choices
from semicrf.formats.options import ReadOptions
from semicrf.formats.tags import NO_LABEL, are_span_tags
from semicrf.schemes import split_tag

Column = Sequence[str]

_TOKEN_HEADING = re.compile(r"(token|word|form)s?([-_ ]?(text|form))?|texts?", re.IGNORECASE)
_TAG_HEADING = re.compile(
    r"((gold|true|ner|ne|bio(es)?|iob2?|chunk|entity|span)[-_ ]?)?"
    r"(tag|label|ner|ne|entity|entities|class|bio|iob2?|annotation)s?([-_ ]?(type|name))?",
    re.IGNORECASE,
)
_ID = r"[-_ ]?(#|id|idx|index|no\.?|nr|num|number)?"
_SENTENCE_HEADING = re.compile(rf"(sentence|sent|sequence|seq|utterance|example){_ID}", re.IGNORECASE)
_DOCUMENT_HEADING = re.compile(rf"(document|doc|file|article){_ID}", re.IGNORECASE)
_NUMBERED_NAME = re.compile(r"[^\W\d][\W_]{0,3}\d")
_NUMBER = re.compile(r"\d{1,18}([-.]\d+)?")


class Layout(NamedTuple):
    """Columns count from 0."""

    names: list[str]  # from the header, or else the numbers from 1
    token: int
    tag: int | None  # None where no column can be tags
    span_tags: list[int]  # every column that has tags with prefixes
    counters: list[int]  # those that number the rows, tokens or sentences
    sentence: int | None  # names the row's sentence
    document: int | None


def column_index(wanted: str | int, names: Sequence[str]) -> int | None:
    """The column of that name, in any letter case, or else of that number."""
    name, folded = str(wanted), [name.strip().casefold() for name in names]
    if name in names:
        return names.index(name)
    if name.casefold() in folded:
        return folded.index(name.casefold())
    if re.fullmatch(r"-?[1-9]\d{0,8}", name) and abs(int(name)) <= len(names):
        return int(name) - 1 if int(name) > 0 else len(names) + int(name)
    return None


def chosen_column(wanted: str | int, names: Sequence[str], place: str) -> int:
    index = column_index(wanted, names)
    if index is None:
        raise InputError(f"{place}: there is no column {wanted!r}. The columns are {', '.join(names):.500}.")
    return index


def _headed(heading: re.Pattern[str], names: Sequence[str]) -> list[int]:
    return [index for index, name in enumerate(names) if heading.fullmatch(name.strip())]


def names_tokens(row: Sequence[str]) -> bool:
    """Whether a heading says token or word, and not just text."""
    return any(not row[index].strip().lower().startswith("text") for index in _headed(_TOKEN_HEADING, row))


def is_header(row: Sequence[str], options: ReadOptions) -> bool:
    """Whether the row names a column that the options ask for, or else the tokens and something more."""
    asked = {str(name).casefold() for name in (options.token_column, options.tag_column) if name is not None}
    if any(name.strip().casefold() in asked and not name.lstrip("-").isdigit() for name in row):
        return True
    more = _headed(_TAG_HEADING, row) or _headed(_SENTENCE_HEADING, row)
    return bool(_headed(_TOKEN_HEADING, row) and (more or (names_tokens(row) and "pos" in map(str.lower, row))))


def is_odd_one_out(row: Sequence[str], below: Sequence[Column]) -> bool:
    """Whether the row is a header in any language: it has a word at the top of each column of span tags."""
    tops = [top for top, column in zip(row[1:], below[1:], strict=True) if are_span_tags(column)]
    return bool(tops) and all(
        len(top) > 2 and top[0].isalpha() and not top.isupper() and split_tag(top) is None for top in tops
    )


def _label(tag: str) -> str:
    return parts[1] if (parts := split_tag(tag)) else ""


def _is_nested(outer: Column, inner: Column, outer_values: set[str], inner_values: set[str]) -> bool:
    """Whether `inner` only marks some spans, of the same kinds, within the spans of `outer`."""
    outer_labels = set(map(_label, outer_values)) - {""}
    shared = bool(outer_labels & set(map(_label, inner_values)))
    if not shared and outer_labels & {"NP", "VP", "PP"}:  # names within phrase chunks are no nested layer
        return False
    counts = [(_label(a), _label(b), count) for (a, b), count in Counter(zip(outer, inner, strict=True)).items()]
    outer_size, inner_size = (sum(entry[2] for entry in counts if entry[side]) for side in (0, 1))
    stray = sum(count for a, b, count in counts if b and not a)
    alike = shared or outer_size < 100 or not inner_size  # in a short file, the layers may have no label in common
    return alike and 50 * stray <= inner_size and 2 * inner_size <= outer_size


def repeats(column: Column) -> bool:
    """Whether a third of the cells or more are empty or as the one above."""
    return 3 * sum(below in ("", above) for above, below in pairwise(column)) >= len(column)


def _is_numbering(column: Column) -> bool:
    """Whether the column counts tokens or sentences: it has only numbers, and most repeat, add 1 or start anew.

    Names with a number in them, such as doc1, will do if they repeat.
    """
    if not all(map(_NUMBER.fullmatch, column)):
        named = all(not value or _NUMBERED_NAME.search(value) for value in column)
        return named and len(column) > 2 and column[0] != "" and repeats(column)
    numbers = [0, *(int(value) for value in column if value.isdecimal())]
    return 3 * sum(b <= 1 or b - a in (0, 1) for a, b in pairwise(numbers)) >= 2 * (len(numbers) - 1)


def _only_tags(column: Column) -> bool:
    return all(map(split_tag, column)) and any(tag.startswith(("B-", "I-")) for tag in column)


def find_layout(columns: Sequence[Column], header: Sequence[str] | None, options: ReadOptions, place: str) -> Layout:
    names = [str(number) for number in range(1, len(columns) + 1)]
    for index, name in enumerate(map(str.strip, header or ())):
        names[index] = name if name and name not in names[:index] else names[index]
    sentence, document = (next(iter(_headed(h, names)), None) for h in (_SENTENCE_HEADING, _DOCUMENT_HEADING))
    used = [index for index, column in enumerate(columns) if any(column) and index not in (sentence, document)] or [0]

    if options.token_column is not None:
        token = chosen_column(options.token_column, names, place)
    elif headed := _headed(_TOKEN_HEADING, names):
        token = next((index for index in headed if names_tokens([names[index]])), headed[0])
    elif len(used) == 2 and _only_tags(columns[used[0]]) and not are_span_tags(columns[used[1]]):
        token = used[1]
    else:
        token = next((index for index in used[:-2] if not _is_numbering(columns[index])), used[-2:][0])
    counters = [index for index in used if index < token and _is_numbering(columns[index])]

    others = [index for index in used if index != token and index not in counters]
    values = {index: set(columns[index]) for index in others}
    span_tags = [index for index in others if are_span_tags(columns[index], values[index])]
    outside = [index for index in others if values[index] <= NO_LABEL and values[index] & {"O", "o", "?"}]
    if options.tag_column is not None:
        tags = [chosen_column(options.tag_column, names, place)]
    elif span_tags:
        tags = span_tags + [index for index in outside if index > span_tags[-1]][:1]
        while len(tags) > 1 and _is_nested(columns[tags[-2]], columns[tags[-1]], values[tags[-2]], values[tags[-1]]):
            tags.pop()
    else:
        tags = outside or _headed(_TAG_HEADING, names) or [index for index in others if index > token] or others
    tag = tags[-1] if tags and tags[-1] != token else None
    return Layout(
        names, token, tag, span_tags, counters, *(None if i in (token, tag) else i for i in (sentence, document))
    )


def announce(layout: Layout, name: str) -> None:
    """Say which column was read, if others have span tags too."""
    others = [layout.names[index] for index in layout.span_tags if index != layout.tag]
    if others and layout.tag is not None:
        choices.warning(
            "%s: read the tags in column %s. Span tags are also in column %s; --tag-column chooses.",
            name,
            layout.names[layout.tag],
            ", ".join(others),
        )
