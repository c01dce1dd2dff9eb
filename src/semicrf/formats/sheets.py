"""Reads CSV and TSV as spreadsheets save them: a token in each row, or a record."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from semicrf.errors import InputError
from semicrf.formats.grid import DOCUMENT_START, Grid
from semicrf.formats.layout import column_index, find_layout, is_header, is_odd_one_out, names_tokens
from semicrf.formats.lines import LONGEST_LINE, MOST_COLUMNS, TextFile, split_lines
from semicrf.formats.options import ReadOptions
from semicrf.spans import Source

Row = tuple[int, list[str]]  # its first line, and its cells

TOP_ROWS = 20  # a header is looked for among these, since a title may come before it
_DELIMITERS = "\t,;|"
_NAMED_DELIMITER = re.compile(r"sep=([\t,;|])\s*")  # a first line that Excel obeys
_QUOTED = r'"(?:[^"]|"")*+"'
_QUOTED_FOR_A_REASON = re.compile(r'(?:^|\t)"[^"\t]*+(?:""[^\t]*"|(?<=[,;])"|"(?:\t"[^\t]*")+\r?$)', re.MULTILINE)
_TAG = re.compile(r" ?(O|[BIESLUM]-\S+) ?", re.IGNORECASE)
_LIST = re.compile(r"""\[\s*[\[{('"].*\]\Z|\[\]\Z|((O|[BIES]-\S+) )+(O|[BIES]-\S+)\Z""", re.DOTALL)
_SWALLOWED_ROWS = re.compile(r"[\t,;|](O|[BIESLUM]-[^\s\0]{1,80}+)[\r\n]")
_OWN_HEADER = re.compile(r"(document\t)?sentence\ttoken\t([^\t\r\n]*+\t)*tag\r\n")  # as `convert` writes it
_NUMBER = r"[-+]?(\d[\d,]*+\.?\d*+|\.\d++)([eE][-+]?\d++)?%?"
_FORMULA = re.compile(rf"[\t\r]|\s*+(?!(?:{_NUMBER}|-)\s*+\Z)[-+=@＝＋－＠]")


def inert(cell: str) -> str:
    """The cell, with ' before it if a spreadsheet would run it as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def escaped(token: str) -> str:
    """As `inert`, but so that `_unescaped` can undo it."""
    return f"'{token}" if _FORMULA.match(token.lstrip("'")) else token


def _unescaped(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell.lstrip("'")) else cell


class Dialect(NamedTuple):
    delimiter: str
    quoted: bool

    def reader(self, lines: Iterable[str], strict: bool = True) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
        if self.quoted:
            return csv.reader(lines, delimiter=self.delimiter, strict=strict)
        return csv.reader(lines, delimiter=self.delimiter, quoting=csv.QUOTE_NONE)

    def sample(self, head: Sequence[str]) -> list[list[str]]:
        return [row for row in self.reader((f"{line}\n" for line in head), False) if any(map(str.strip, row))]


def has_quoted_cells(text: str) -> bool:
    """Whether the quotes in tab-separated text are a spreadsheet's, and not part of the tokens."""
    return (
        '"' in text and _quotes_are_sound(text) and bool(_QUOTED_FOR_A_REASON.search(text) or _quotes_mend_rows(text))
    )


def _widths(lines: Iterable[str]) -> set[int]:
    return {line.count("\t") + 1 for line in lines if line.strip()}


def _quotes_mend_rows(text: str) -> bool:
    """Whether the rows are equally wide only if tabs and line breaks between quotes are text."""
    plain, quoted = (_widths(split_lines(each)[:-1]) for each in (text, re.sub(_QUOTED, "cell", text)))
    return len(quoted) == 1 < len(plain)


def _quotes_are_sound(text: str) -> bool:
    """Whether every quote belongs to a quoted cell. The text may end within one."""
    if '"' not in text:
        return True
    lines = split_lines(text)[:-1]
    quoted = re.findall(r'"[^"]*+"?', "\n".join(lines))
    if len(_widths(lines)) == 1 and any("\t" in cell for cell in quoted):
        return False  # each line is a whole row, so the quotes are those of tokens such as "New and York"
    cells = re.sub(rf'(?<![^\t\r\n])(?:{_QUOTED}(?![^\t\r\n])|"(?:[^"]|"")*+\Z)', "", text)
    return '"' not in cells and not re.search(r'(?m)^"\t[^"\n]*$', text)


def find_dialect(file: TextFile, options: ReadOptions, tabs: bool = False) -> Dialect:
    """The delimiter that sets the text's heading apart, or else gives most rows the same number of cells."""
    dialects = [Dialect(each, each != "\t" or _quotes_are_sound(file.head)) for each in _DELIMITERS]
    named = _NAMED_DELIMITER.fullmatch(file.head_lines[0])
    if tabs or named:
        return dialects[_DELIMITERS.index("\t" if tabs or not named else named[1])]
    samples = {dialect: dialect.sample(file.head_lines) for dialect in dialects}
    wanted, comma = str(options.text_column or "text").casefold(), Dialect(",", True)

    def header_width(dialect: Dialect) -> tuple[int, bool]:
        top = samples[dialect][: TOP_ROWS if options.text_column else 1]
        return next((len(row) for row in top if wanted in (c.strip().casefold() for c in row)), 0), dialect == comma

    def regularity(dialect: Dialect) -> tuple[int, int]:
        widths = Counter(len(row) for row in samples[dialect] if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    if not wanted.isdigit() and header_width(best := max(dialects, key=header_width))[0]:
        return best
    best = max(dialects, key=regularity)
    return best if 2 * regularity(best)[0] > len(samples[best]) else comma  # one column, or a varying number


def looks_like_a_sheet(file: TextFile, options: ReadOptions) -> bool:
    """Whether a file that is not named as one has tokens and tags in a form that only a spreadsheet gives."""
    dialect = find_dialect(file, options)
    rows = dialect.sample(file.head_lines)
    header = next((index for index, row in enumerate(rows[:TOP_ROWS]) if is_header(row, options)), None)
    if dialect.delimiter == "\t":
        titled = header is not None and any(not row[0].startswith("#") for row in rows[:header])
        gappy = header is not None and any(not (row[0] and row[-1]) for row in rows[header:])
        converted = _OWN_HEADER.match(file.head) is not None
        listing = holds_records(list(enumerate(rows)), options)
        return titled or gappy or converted or listing or has_quoted_cells(file.head)
    return header is not None or has_tag_cells(rows)


def has_tag_cells(rows: Sequence[list[str]]) -> bool:
    """Whether most rows have a tag after their first cell."""
    return 2 * sum(any(map(_TAG.fullmatch, row[1:])) for row in rows) > sum(map(any, rows))


def sheet_rows(file: TextFile, dialect: Dialect) -> Iterator[Row]:
    reader, line = dialect.reader(file.lines_with_ends()), 1
    try:
        for cells in reader:
            if len(cells) > MOST_COLUMNS:
                raise InputError(f"{file.name}:{line}: the row is over the limit of {MOST_COLUMNS:,} columns.")
            if line > 1 or not _NAMED_DELIMITER.fullmatch(dialect.delimiter.join(cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{file.name}:{line}: the row cannot be read ({error}). A cell that holds a quote is itself in quotes, "
            f"with its own doubled, and no cell is over {LONGEST_LINE:,} characters."
        ) from None


def _fitted(row: Row, width: int, name: str) -> list[str]:
    line, cells = row
    if any(map(str.strip, cells[width:])):
        raise InputError(
            f"{name}:{line}: {len(cells)} cells here, but {width} columns. Quote a cell that holds the delimiter."
        )
    return cells[:width] + [""] * (width - len(cells))


def holds_records(top: Sequence[Row], options: ReadOptions) -> bool:
    """Whether a labelled sheet has a whole sentence in each row, with a list of spans or tags in one cell."""
    filled = [cells for _, cells in top if any(cells)][1:]
    listing = sum(any(map(_LIST.match, cells)) for cells in filled)
    return options.text_column is not None or 5 * listing > len(filled)


def sheet_records(rows: Iterator[Row], name: str, options: ReadOptions) -> Iterator[tuple[Source, dict[str, str]]]:
    """Each row below the header, by the header's names. The header is the first row that names the text's column."""
    top = list(islice(rows, TOP_ROWS))
    wanted = str(options.text_column or options.token_column or "text")
    width = max((len(cells) for _, cells in top), default=0)
    named = (
        at for at, (_, cells) in enumerate(top) if not wanted.isdigit() and column_index(wanted, cells) is not None
    )
    full = (at for at, (_, cells) in enumerate(top) if sum(map(bool, cells)) >= min(width, 2))
    if (at := next(chain(named, full), None)) is None:
        return
    names: dict[str, None] = {}
    for number, heading in enumerate(top[at][1], 1):
        names[heading if heading not in names else f"{heading} ({number})"] = None
    for row in chain(top[at + 1 :], rows):
        if row[1] or len(names) == 1:
            yield Source(name, row[0]), dict(zip(names, _fitted(row, len(names), name), strict=True))


def _header_and_body(rows: list[Row], options: ReadOptions) -> tuple[list[str] | None, int, list[Row]]:
    """The header, the number of columns, and the rows below it. A title above them is passed over."""
    filled = [at for at, (_, cells) in enumerate(rows) if any(cells)]
    if (at := next((at for at in filled[:TOP_ROWS] if is_header(rows[at][1], options)), None)) is not None:
        return rows[at][1], len(rows[at][1]), rows[at + 1 :]
    width = Counter(len(rows[at][1]) for at in filled).most_common(1)[0][0]
    at = next((at for at in filled[:TOP_ROWS] if sum(map(bool, rows[at][1])) > 1), filled[0])
    below = list(zip(*(cells for _, cells in rows[at + 1 :] if len(cells) == width), strict=True))
    if below and len(rows[at][1]) == width and is_odd_one_out(rows[at][1], below):
        return rows[at][1], width, rows[at + 1 :]
    return None, width, rows


def sheet_grid(rows: Iterable[Row], name: str, options: ReadOptions) -> Grid | None:
    """A sheet that has a token in each row, if it has any."""
    tidied = [(line, [_unescaped(cell.strip(" ") or cell) for cell in cells]) for line, cells in rows]
    tidied = [(line, cells if any(map(str.strip, cells)) else []) for line, cells in tidied]
    if not any(cells for _, cells in tidied):
        return None
    header, width, body = _header_and_body(tidied, options)
    table: list[list[str]] = []
    lines, gaps, documents = [], set(), dict[int, str]()
    for line, cells in body:
        if DOCUMENT_START in cells:
            documents |= {0: documents.get(0, f"{name}:0"), len(table): f"{name}:{line}"}
        elif not cells or cells == header:
            gaps.add(len(table))
        elif len(cells) < width and header is None:
            raise InputError(
                f"{name}:{line}: {len(cells)} cells here, but {width} in the other rows. Is a tag missing?"
            )
        elif _SWALLOWED_ROWS.search("\0".join(cells)):
            raise InputError(f'{name}:{line}: a quote here runs on over the rows below. Write a lone quote as """".')
        else:
            table.append(_fitted((line, cells), width, name))
            lines.append(line)
    if not table:
        return None
    columns = list(zip(*table, strict=True))
    layout = find_layout(columns, header, options, f"{name}:{lines[0]}")
    of_texts = header and options.token_column is None and not layout.span_tags and not names_tokens(header)
    if of_texts and 2 * sum(" " in cell.strip() for cell in columns[layout.token]) > len(table):
        raise InputError(
            f"{name}:{lines[0]}: the rows hold whole texts, with no list of spans or tags. Expected a token in each "
            "row; if these are tokens, say so with --token-column."
        )
    return Grid(name, layout, columns, lines, gaps if layout.sentence is None else set(), documents)
