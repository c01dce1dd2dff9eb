"""Reads column files: a token a line, and a blank line after each sentence."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count, filterfalse
from operator import itemgetter

from semicrf.errors import InputError
from semicrf.formats.grid import DOCUMENT_START, Grid
from semicrf.formats.layout import Column, Layout, find_layout, is_header, is_odd_one_out
from semicrf.formats.lines import MOST_COLUMNS, TextFile
from semicrf.formats.options import ReadOptions
from semicrf.formats.tags import NO_LABEL
from semicrf.schemes import split_tag

_COMMENT = re.compile(r"#+ |#+$|#\S+ ?=|#(begin|end) document|#\thttp")
_SETTING = re.compile(r"# ?\S+( id)? ?=")
NEW_DOCUMENT = re.compile(r"# ?(newdoc|begin document)\b")
_BOUNDARY = re.compile(r"-X-(\s|$)")  # conlleval's other way to end a sentence
_LINES_TO_TELL_THE_WIDTH, _LINES_AT_ONCE = 2000, 25_000


def at_blanks(line: str) -> list[str]:
    """Fields between spaces and tabs. Other white space, such as a no-break space, belongs to a token."""
    fields = line.replace("\t", " ").split(" ")
    return fields if all(fields) else [field for field in fields if field]


def _at_tabs(line: str) -> list[str]:
    """Fields between tabs, which may hold spaces or be nothing but a space."""
    return [field.strip(" ") or field for field in line.rstrip(" \t").split("\t")]


def _fields(line: str, width: int) -> list[str]:
    """The line's fields, in whichever way gives `width` of them."""
    fields = at_blanks(line)
    return fields if len(fields) == width or "\t" not in line else _at_tabs(line)


def is_blank(line: str) -> bool:
    return not line or line.isspace()


def _width(lines: list[str]) -> int:
    counts = Counter(len(at_blanks(line)) for line in lines)
    if len(counts) > 1:
        counts = Counter(len(_at_tabs(line) if "\t" in line else at_blanks(line)) for line in lines)
    return counts.most_common(1)[0][0]


def _split(lines: list[str], width: int) -> tuple[Sequence[Column], int | None]:
    """The columns of the lines that have `width` fields, and the index of the first that does not.

    Most lines of a corpus are repeats, so each is split once.
    """
    distinct = defaultdict[str, int](count().__next__)
    order = list(map(distinct.__getitem__, lines))
    separator, other = "\t " if lines and "\t" in lines[0] else " \t"
    joined = f"{separator}\n{separator}".join(["", *distinct, ""])
    fields = [] if other in joined or 2 * separator in joined else joined.split(separator)
    if fields[1 :: width + 1] == ["\n"] * (len(distinct) + 1):  # a tidy file, which is split all at once
        columns: Sequence[Column] = [fields[index : -1 : width + 1] for index in range(2, width + 2)]
    else:
        rows = [_fields(line, width) for line in distinct]
        if ragged := {line for line, row in zip(distinct, rows, strict=True) if len(row) != width}:
            first = next(index for index, line in enumerate(lines) if line in ragged)
            return _split([line for line in lines if line not in ragged], width)[0], first
        columns = list(zip(*rows, strict=True)) or [()] * width
    return columns if len(distinct) == len(lines) else list(map(itemgetter(*order), columns)), None


def _is_comment(line: str, layout: Layout) -> bool:
    """Whether a line that comes before a sentence is a comment, and not a token such as # or #tag."""
    if not _COMMENT.match(line):
        return False
    fields = _fields(line, len(layout.names))
    if len(fields) != len(layout.names):
        return True
    if layout.tag is not None and (layout.tag in layout.span_tags or fields[layout.tag] in NO_LABEL):
        return split_tag(fields[layout.tag]) is None and fields[layout.tag] not in NO_LABEL
    return bool(_SETTING.match(line))


def _unusual(lines: list[str]) -> set[str]:
    """The lines that end a sentence or start with #."""
    suspects = (line for line in set(lines) if not line or line[0] in "#-" or line.isspace())
    return {line for line in suspects if line[:1] != "-" or _ends_a_sentence(line)}


def _is_remark(line: str, layout: Layout) -> bool:
    """Whether a line that starts with # can be nothing but a comment, wherever it is: too many words, and no tag."""
    fields = _fields(line, len(layout.names))
    return len(fields) > len(layout.names) and layout.tag in layout.span_tags and not any(map(split_tag, fields[1:]))


def _ragged(found: int, width: int) -> str:
    advice = "If a token holds a space, separate the columns with tabs." if found > width else "Is a tag missing?"
    return f"{found} column{'s' * (found != 1)} here, but {width} in the other lines. {advice}"


class ColumnParser:
    """Takes a file's lines in runs of whole sentences. The first run that has a token decides the layout."""

    def __init__(self, name: str, options: ReadOptions) -> None:
        self.name, self.options = name, options
        self.layout: Layout | None = None
        self.header: str | None = None
        self.document: str | None = None
        self.lines_read = 0
        self._known: tuple[list[str], Sequence[Column]] = [], []  # lines that have been split, and their columns

    def _find_layout(self, lines: list[str], unusual: set[str]) -> Layout | None:
        # A line that starts with # may be a comment or a token, which the layout of the others decides.
        filled = list(filterfalse(unusual.__contains__, lines))
        filled = filled or [line for line in lines if line[:1] == "#" and not _COMMENT.match(line)]
        if not filled:
            return None
        place = f"{self.name}:{self.lines_read + lines.index(filled[0]) + 1}"
        sample = filled[:: len(filled) // _LINES_TO_TELL_THE_WIDTH + 1]
        if (width := _width(sample)) > MOST_COLUMNS:
            raise InputError(f"{place}: the lines have {width:,} columns, over the limit of {MOST_COLUMNS:,}.")
        top = _fields(filled[0], width)
        if len(top) == width and (is_header(top, self.options) or is_odd_one_out(top, _split(sample[1:], width)[0])):
            self.header = filled.pop(0)
        columns, ragged = _split(filled, width)
        if ragged is None:
            self._known = filled, columns
        if any(line.startswith(DOCUMENT_START) for line in unusual):
            self.document = f"{self.name}:0"
        return find_layout(columns, top if self.header else None, self.options, place)

    def grid(self, lines: list[str]) -> Grid | None:
        """The rows of these lines, if they have any."""
        if "\ufeff" in "".join(lines):  # of a file joined on to another
            lines = [line.removeprefix("\ufeff") for line in lines]
        unusual = _unusual(lines)
        layout = self.layout = self.layout or self._find_layout(lines, unusual)
        first, self.lines_read = self.lines_read + 1, self.lines_read + len(lines)
        if layout is None:
            return None
        rows: list[str] = []
        numbers: list[int] = []
        gaps, documents, start = {0}, {0: self.document} if self.document else {}, 0
        if self.header:
            unusual.add(self.header)
        for index in [*compress(count(), map(unusual.__contains__, lines)), len(lines)]:
            rows += lines[start:index]
            numbers += range(first + start, first + index)
            line, start = lines[index] if index < len(lines) else "", index + 1
            if not line:
                gaps.add(len(rows))
                continue
            comment = line[0] == "#" and ((len(rows) in gaps and _is_comment(line, layout)) or _is_remark(line, layout))
            if line.startswith(DOCUMENT_START) or (comment and NEW_DOCUMENT.match(line)):
                self.document = documents[len(rows)] = f"{self.name}:{first + index}"
            if is_blank(line) or _ends_a_sentence(line) or line == self.header:
                gaps.add(len(rows))
            elif not comment:
                start = index
        width, (known_rows, known_columns), self._known = len(layout.names), self._known, ([], [])
        columns, ragged = (known_columns, None) if rows == known_rows else _split(rows, width)
        if ragged is not None:
            raise InputError(f"{self.name}:{numbers[ragged]}: {_ragged(len(_fields(rows[ragged], width)), width)}")
        return Grid(self.name, layout, columns, numbers, gaps, documents) if rows else None


def _ends_a_sentence(line: str) -> bool:
    return line.startswith(DOCUMENT_START) or bool(_BOUNDARY.match(line))


def runs_of_sentences(file: TextFile) -> Iterator[list[str]]:
    """The file's lines, some thousands at a time, cut at blank ones."""
    lines: list[str] = []
    for block in file.blocks():
        lines += block
        if len(lines) >= _LINES_AT_ONCE:
            tail = next((size for size, line in enumerate(reversed(block)) if is_blank(line)), None)
            if tail is not None:
                yield lines[: len(lines) - tail]
                lines = lines[len(lines) - tail :]
    yield lines


def column_grids(runs: Iterable[list[str]], name: str, options: ReadOptions) -> Iterator[Grid]:
    return filter(None, map(ColumnParser(name, options).grid, runs))
