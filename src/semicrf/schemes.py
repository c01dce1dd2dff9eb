"""Tags to spans and back."""

import re
from collections.abc import Container, Iterable, Sequence
from enum import StrEnum
from functools import lru_cache
from itertools import compress, count
from operator import itemgetter

from semicrf.spans import OUTSIDE, Span

# The label of spans whose tags are a prefix and nothing else: B, I, O.
UNNAMED = "SPAN"
UNKNOWN = "?"

_PREFIXED = re.compile(r"(?P<prefix>[BIESLUM])(?:[-_](?P<label>.+))?", re.IGNORECASE)
_SUFFIXED = re.compile(r"(?P<label>.+)[-_](?P<prefix>[BIESLU])")
_BIOES_OF = {"L": "E", "U": "S", "M": "I"}

Tag = tuple[str, str]  # one of B, I, O, E and S, and the label


class Scheme(StrEnum):
    IO = "io"
    IOB1 = "iob1"
    BIO = "bio"
    BIOES = "bioes"
    BILOU = "bilou"
    BMES = "bmes"
    BARE = "bare"  # labels with no prefix, of which a run is one span
    TOKEN = "token"  # labels with no prefix, each a span of its own


# The prefix of a span's only token, and of its first, middle and last.
PREFIXES = {
    Scheme.IO: "IIII",
    Scheme.IOB1: "IIII",
    Scheme.BIO: "BBII",
    Scheme.BIOES: "SBIE",
    Scheme.BILOU: "UBIL",
    Scheme.BMES: "SBME",
}


@lru_cache(maxsize=4096)
def split_tag(tag: str) -> Tag | None:
    """An IO, IOB1, BIO, BIOES, BILOU or BMES tag in BIOES terms, or `None` if it is no such tag."""
    if tag.upper() == OUTSIDE:
        return OUTSIDE, ""
    match = _PREFIXED.fullmatch(tag) or _SUFFIXED.fullmatch(tag)
    if match is None:
        return None
    prefix = match["prefix"].upper()
    return _BIOES_OF.get(prefix, prefix), match["label"] or UNNAMED


def bare_tag(label: str) -> Tag:
    """A label with no prefix: a run of them is one span."""
    return (OUTSIDE, "") if label.upper() == OUTSIDE else ("I", label)


def to_spans(tags: Sequence[Tag], breaks: Container[int] = ()) -> list[tuple[int, int, str]]:
    """Spans as conlleval reads them: a tag that cannot go on with the open span starts another.

    The tags may be those of many sentences, which start at `breaks`.
    """
    spans: list[tuple[int, int, str]] = []
    start, open_at, current = 0, -1, ""
    for index in compress(count(), map(itemgetter(1), tags)):
        prefix, label = tags[index]
        if index != open_at or label != current or prefix in "BS" or index in breaks:
            start, current = index, label
            spans.append((start, index + 1, label))
        else:
            spans[-1] = start, index + 1, label
        open_at = -1 if prefix in "ES" else index + 1
    return spans


def to_tags(spans: Iterable[Span[str]], tokens: int, scheme: Scheme = Scheme.BIO) -> list[str]:
    """The tags of spans that do not overlap. IOB1 needs them in order."""
    tags = [OUTSIDE] * tokens
    only, first, middle, last = (f"{prefix}-" for prefix in PREFIXES[scheme]) if scheme in PREFIXES else [""] * 4
    for start, end, label in spans:
        size = end - start
        tags[start:end] = [only + label] if size == 1 else [first + label, *[middle + label] * (size - 2), last + label]
        if scheme is Scheme.IOB1 and start and tags[start - 1][2:] == label:
            tags[start] = f"B-{label}"
    return tags


def ill_formed(
    tags: Sequence[Tag], breaks: Container[int], spans: Iterable[tuple[int, int, str]], scheme: Scheme | None
) -> list[int]:
    """The token at which each span breaks the scheme. By default, that is the one that fits best."""
    opened_by_i, needless_b, unclosed, closing = [], [], [], False
    for start, end, label in spans:
        first, last = tags[start][0], tags[end - 1][0]
        closing |= last in "ES"
        if first in "IE":
            opened_by_i.append(start)
        elif first == "B" and (start in breaks or tags[start - 1][1] != label):
            needless_b.append(start)
        if first == "B" and last != "E":
            unclosed.append(end - 1)
    if scheme in (Scheme.BIOES, Scheme.BILOU, Scheme.BMES) or (scheme is None and closing):
        return sorted(opened_by_i + unclosed)
    if scheme in (Scheme.IO, Scheme.IOB1) or (scheme is None and len(opened_by_i) > 3 * len(needless_b)):
        return needless_b
    return opened_by_i
