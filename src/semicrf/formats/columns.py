"""Reads column files: a token a line, and a blank line after each sentence."""

import os
import re
from collections.abc import Iterable, Iterator

from semicrf.errors import InputError
from semicrf.formats.layout import DOCUMENT_START, Layout, find_layout, is_blank, split_row
from semicrf.formats.lines import Line, name_of, numbered_lines
from semicrf.schemes import Tag, bare_tag, split_tag, to_spans
from semicrf.spans import Sentence, Source

_COMMENT = re.compile(r"#+ |#+$|#\S+ ?=|#(begin|end) document")
_SETTING = re.compile(r"# ?\S+( id)? ?=")
_MARKUP = re.compile(r'\s*+(\[?\s*\{\s*"|[\[{]\s*$|<\?xml|<[\w-]+[^>]*>\s*(<|$))')
_NEW_DOCUMENT = re.compile(r"# ?(newdoc|begin document)\b")


def _is_comment(line: str, fields: list[str], layout: Layout) -> bool:
    """Whether a line that comes before a sentence is a comment, and not a token such as # or #tag."""
    if not _COMMENT.match(line):
        return False
    if len(fields) != layout.width:
        return True
    if layout.tag is not None and layout.prefixed:
        return split_tag(fields[layout.tag]) is None
    return bool(_SETTING.match(line))


def _ragged(found: int, layout: Layout) -> str:
    counts = f"{found} column{'s' * (found != 1)} here, but {layout.width} in the other lines."
    advice = (
        "If a token holds a space, separate the columns with tabs." if found > layout.width else "Is a tag missing?"
    )
    return f"{counts} {advice}"


def parse_columns(lines: Iterable[Line], layout: Layout, name: str) -> Iterator[Sentence]:
    """Sentences as their lines arrive. They have no spans if the layout has no tag column."""
    tokens: list[str] = []
    tags: list[Tag] = []
    width, token_column, tag_column, prefixed, header, documents = layout
    document, first_line = f"{name}:0" if documents else None, 0
    parse_tag = split_tag if prefixed else bare_tag

    def finished() -> Sentence:
        sentence = Sentence(
            tokens, document=document, source=Source(name, first_line, range(first_line, first_line + len(tokens)))
        )
        if spans := to_spans(tags):
            sentence.spans = sentence.located(spans)
        return sentence

    for number, line in lines:
        line = line.removeprefix("\ufeff")  # of a file joined on to another
        if is_blank(line) or line.startswith(DOCUMENT_START):
            if tokens:
                yield finished()
                tokens, tags = [], []
            if not is_blank(line):
                document = f"{name}:{number}"
            continue
        fields = split_row(line, width)
        if not tokens:
            if line[0] == "#" and _is_comment(line, fields, layout):
                document = f"{name}:{number}" if _NEW_DOCUMENT.match(line) else document
                continue
            if number == header:
                continue
            first_line = number
        if len(fields) != width:
            raise InputError(f"{name}:{number}: {_ragged(len(fields), layout)}")
        tokens.append(fields[token_column])
        if tag_column is not None:
            tag = parse_tag(fields[tag_column])
            if tag is None:
                raise InputError(
                    f"{name}:{number}: {fields[tag_column][:80]!r} is not a tag. "
                    "The other lines have O, or a prefix and a label, such as B-PER."
                )
            tags.append(tag)
    if tokens:
        yield finished()


def read(path: str | os.PathLike[str]) -> list[Sentence]:
    """The labelled sentences of a column file. Its columns and tag scheme are recognised."""
    name, lines = name_of(path), list(numbered_lines(path))
    layout = find_layout(lines)
    if layout is None:
        return []
    number, line = next(entry for entry in lines if not is_blank(entry[1]))
    if not layout.prefixed and _MARKUP.match(line):
        raise InputError(f"{name}:{number}: this is JSON or XML. Expected columns: a token and its tag on each line.")
    if layout.tag is None:
        raise InputError(
            f"{name}:{number}: found no column of tags. Expected a token and its tag on each line, "
            "separated by a tab or a space."
        )
    return list(parse_columns(lines, layout, name))


def read_corpus(path: str | os.PathLike[str]) -> list[Sentence]:
    """As `read`, for a caller that has no use for an empty file."""
    if sentences := read(path):
        return sentences
    raise InputError(f"{name_of(path)}: the corpus is empty. Expected a token and its tag on each line.")
