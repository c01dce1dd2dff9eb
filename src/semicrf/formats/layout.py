"""Works out which columns of a column file hold the tokens and the tags."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from semicrf.formats.lines import Line
from semicrf.schemes import UNNAMED, split_tag
from semicrf.spans import OUTSIDE

DOCUMENT_START = "-DOCSTART-"
_TOKEN_HEADING = re.compile(r"(token|word|form|text)s?", re.IGNORECASE)
_TAG_HEADING = re.compile(r"(ner|ne|bio|iob2?|chunk)?[-_]?(tag|label|ner|entity|class)s?", re.IGNORECASE)
_NUMBER = re.compile(r"\d{1,18}([-.]\d+)?")
_CONLLU_WIDTH = 10


class Layout(NamedTuple):
    width: int
    token: int
    tag: int | None  # None where no column can be tags
    prefixed: bool  # False for bare labels
    header: int | None  # the number of the line that names the columns
    documents: bool  # whether -DOCSTART- divides the file, so that its first sentences are a document too


def at_blanks(line: str) -> list[str]:
    """Fields between spaces and tabs. Other white space, such as a no-break space, belongs to a token."""
    fields = line.replace("\t", " ").split(" ")
    return fields if all(fields) else [field for field in fields if field]


def at_tabs(line: str) -> list[str]:
    """Fields between tabs, which may hold spaces or be nothing but a space."""
    return [field.strip(" ") or field for field in line.rstrip(" \t").split("\t")]


def split_row(line: str, width: int) -> list[str]:
    """The line's fields, in whichever way gives `width` of them."""
    fields = at_blanks(line)
    return fields if len(fields) == width or "\t" not in line else at_tabs(line)


def is_blank(line: str) -> bool:
    return not line or line.isspace()


def _width(lines: list[str]) -> int:
    counts = Counter(len(at_blanks(line)) for line in lines)
    if len(counts) > 1:
        counts = Counter(len(at_tabs(line) if "\t" in line else at_blanks(line)) for line in lines)
    return counts.most_common(1)[0][0]


def _marked(column: Sequence[str]) -> bool:
    """Whether most of the column's values other than O are tags with a prefix."""
    counts = Counter(column)
    tags = {value: split_tag(value) for value in counts if value.upper() != OUTSIDE}
    if not any(tag and (tag[1] != UNNAMED or tag[0] in "BI") for tag in tags.values()):
        return False
    return 2 * sum(counts[value] for value, tag in tags.items() if tag) > sum(counts[value] for value in tags)


def _is_nested(inner: Sequence[str], outer: Sequence[str]) -> bool:
    """Whether `inner` only marks a few spans, of the same kinds, within the spans of `outer`."""
    pairs = Counter(zip(map(split_tag, inner), map(split_tag, outer), strict=True))
    labels = [(a[1], b[1], count) for (a, b), count in pairs.items() if a and b]
    shared = {a for a, _, _ in labels if a} & {b for _, b, _ in labels}
    inner_size, outer_size = (sum(entry[2] for entry in labels if entry[side]) for side in (0, 1))
    return bool(shared) and all(b for a, b, _ in labels if a) and 2 * inner_size <= outer_size


def _is_numbering(column: Sequence[str]) -> bool:
    """Whether the column counts tokens or sentences: it has only numbers, and most repeat, add 1 or start anew."""
    if not all(map(_NUMBER.fullmatch, column)):
        return False
    numbers = [0, *(int(value) for value in column if value.isdecimal())]
    return 3 * sum(b <= 1 or b - a in (0, 1) for a, b in pairwise(numbers)) >= 2 * (len(numbers) - 1)


def find_layout(lines: Sequence[Line]) -> Layout | None:
    """The layout that most of the lines have, or `None` if none of them holds a token."""
    filled = [(number, line) for number, line in lines if not is_blank(line) and not line.startswith(DOCUMENT_START)]
    # A line that starts with # may be a comment or a token, which the layout of the others decides.
    filled = [entry for entry in filled if entry[1][0] != "#"] or [e for e in filled if not e[1].startswith("# ")]
    if not filled:
        return None
    width = _width([line for _, line in filled])
    rows = [fields for _, line in filled if len(fields := split_row(line, width)) == width]
    top = split_row(filled[0][1], width)
    headed = len(top) == width and any(map(_TOKEN_HEADING.fullmatch, top)) and any(map(_TAG_HEADING.fullmatch, top))
    if len(rows) == headed:
        return None
    columns = list(zip(*rows[headed:], strict=True))

    token = 0
    while token < width - 2 and _is_numbering(columns[token]):
        token += 1
    if headed:
        token = next(index for index, name in enumerate(top) if _TOKEN_HEADING.fullmatch(name))
    later = range(token + 1, width if any(columns[token]) else 0)
    unmarked = [index for index in later if set(columns[index]) <= {OUTSIDE, OUTSIDE.lower()}]
    marked = [index for index in later if _marked(columns[index])]
    if len(marked) > 1 and _is_nested(columns[marked[-1]], columns[marked[-2]]):
        marked.pop()
    header = filled[0][0] if headed else None
    documents = any(line.startswith(DOCUMENT_START) for _, line in lines)
    if marked or unmarked:
        return Layout(width, token, (marked or unmarked)[-1], True, header, documents)
    return Layout(width, token, width - 1 if later and width != _CONLLU_WIDTH else None, False, header, documents)
