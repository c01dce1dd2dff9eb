"""Reads inline XML, in which an element within a record is a span and its name is the label."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NoReturn
from xml.parsers import expat

from semicrf.errors import InputError
from semicrf.formats.lines import DEEPEST, LONGEST_LINE, TextFile
from semicrf.formats.standoff import Annotated, Annotation
from semicrf.spans import Source
from semicrf.text import is_unspaced

_LONGEST_TAG = 5_000_000
_GROUPS = {"s", "sent", "sentence", "sentences", "sequence", "p", "doc", "document", "text", "body", "record"}
_GENERIC = {"span", "entity", "ne", "enamex", "timex", "numex", "mark", "name", "rs"}  # an attribute has the label


@dataclass(slots=True, eq=False)
class _Element:
    name: str
    attributes: dict[str, str]
    line: int
    content: list["_Element | str"] = field(default_factory=list)

    def children(self) -> list["_Element"]:
        return [item for item in self.content if isinstance(item, _Element)]

    def has_own_text(self) -> bool:
        return any(isinstance(item, str) and item.strip() for item in self.content)

    def text(self) -> str:
        return "".join(item if isinstance(item, str) else item.text() for item in self.content)

    def label(self) -> str:
        named = (
            {name.lower(): value for name, value in self.attributes.items()} if self.name.lower() in _GENERIC else {}
        )
        return named.get("label") or named.get("type") or self.name


def _parse(file: TextFile) -> _Element:
    parser, stack = expat.ParserCreate(), [_Element("", {}, 0)]

    def refuse(problem: str) -> NoReturn:
        raise InputError(f"{file.name}:{parser.CurrentLineNumber}: {problem}")

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(stack) > DEEPEST:
            refuse(f"the elements are nested over the limit of {DEEPEST} deep.")
        stack[-1].content.append(element := _Element(name, attributes, parser.CurrentLineNumber))
        stack.append(element)

    def entity(name: str, *_: object) -> None:
        refuse(f"the entity {name:.80} is not read. Write out its text, or use a character reference such as &#233;.")

    parser.buffer_text, parser.specified_attributes = True, True
    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: stack.pop()
    parser.CharacterDataHandler = lambda text: stack[-1].content.append(text)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = entity
    try:
        since = given = 0  # the characters since the last tag started, and the bytes in all
        for chunk in file.chunks:
            parser.Parse(chunk)
            since, given = 0 if "<" in chunk else since + len(chunk), given + len(chunk.encode())
            if since > LONGEST_LINE:
                refuse(f"the record is over the limit of {LONGEST_LINE:,} characters.")
            if given - parser.CurrentByteIndex > _LONGEST_TAG:  # before 2.6, expat starts it anew with each chunk
                refuse(f"a tag or a comment is over the limit of {_LONGEST_TAG:,} bytes.")
        parser.Parse("", True)
    except expat.ExpatError as error:
        problem = f"this is not well-formed XML: {expat.ErrorString(error.code)}, at column {error.offset + 1}"
        raise InputError(f"{file.name}:{error.lineno}: {problem}. In text, write & as &amp; and < as &lt;.") from None
    return stack[0].children()[0]


def _records(element: _Element, is_root: bool) -> Iterator[_Element]:
    children = element.children()
    if is_root:  # it is a record itself if its children are fields
        divided = any(child.children() for child in children) or len({child.name for child in children}) <= 1
    else:
        divided = bool(children) and all(child.name.lower() in _GROUPS for child in children)
    if divided and not element.has_own_text():
        for child in children:
            yield from _records(child, False)
    else:
        yield element


def _annotated(record: _Element, name: str, exact: bool) -> Annotated:
    parts: list[str] = []
    annotations, size = [], 0

    def walk(element: _Element) -> None:
        nonlocal size
        start = size
        for is_text, run in groupby(element.content, key=lambda item: isinstance(item, str)):
            for item in ["".join(map(str, run))] if is_text else run:
                if isinstance(item, _Element):
                    walk(item)
                else:
                    parts.append(" " * bool(size) if not exact and item.isspace() and "\n" in item else item)
                    size += len(parts[-1])
        if element is not record and size > start:
            annotations.append(Annotation(((start, size),), element.label(), None, element.line))

    fields = record.children()
    if not exact and fields == record.content and not is_unspaced("".join(each.text() for each in fields)):
        record.content = [item for each in fields for item in (" ", each)][1:]  # saved with no white space
    walk(record)
    text = "".join(parts)
    end = len(text) if exact else max([len(text.rstrip()), *(each.pieces[0][1] for each in annotations)])
    return Annotated(Source(name, record.line), text[:end], annotations, dict(record.attributes))


def _join_runs(records: list[Annotated]) -> None:
    """Where, as a rule, every word has an element of its own, as usaddress keeps them, a run of one label is a span."""
    by_word = sum(
        r.text.split() == [r.text[slice(*a.pieces[0])].strip() for a in r.annotations] for r in records if r.text
    )
    for record in records if 2 * by_word >= sum(bool(record.text) for record in records) else ():
        joined = record.annotations[:1]
        for each in record.annotations[1:]:
            ((first, last),), ((start, end),) = joined[-1].pieces, each.pieces
            if each.label == joined[-1].label and last <= start and not record.text[last:start].strip():
                joined[-1] = joined[-1]._replace(pieces=((first, end),))
            else:
                joined.append(each)
        record.annotations = joined


def inline_records(file: TextFile) -> list[Annotated]:
    """With xml:space="preserve" on the root, its children are the records, and are taken just as they are."""
    if not file.head.strip():
        return []
    root = _parse(file)
    exact = root.attributes.get("xml:space") == "preserve" and not root.has_own_text()
    records = [_annotated(each, file.name, exact) for each in (root.children() if exact else _records(root, True))]
    if not exact:
        _join_runs(records)
    return records
