"""Tags to spans and back."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from semicrf.spans import OUTSIDE, Span

# The label of spans whose tags are a prefix and nothing else: B, I, O.
UNNAMED = "SPAN"

_PREFIXED = re.compile(r"(?P<prefix>[BIESLUM])(?:[-_](?P<label>.+))?", re.IGNORECASE)
_SUFFIXED = re.compile(r"(?P<label>.+)[-_](?P<prefix>[BIESLU])")
_BIOES_OF = {"L": "E", "U": "S", "M": "I"}

Tag = tuple[str, str]  # one of B, I, O, E and S, and the label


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


def to_spans(tags: Sequence[Tag]) -> list[tuple[int, int, str]]:
    """Spans as conlleval reads them: a tag that cannot go on with the open span starts another."""
    spans, start, current = [], 0, ""
    for index, (prefix, label) in enumerate(tags):
        if label != current or prefix in "BS":
            if current:
                spans.append((start, index, current))
            start, current = index, label
        if prefix in "ES":
            spans.append((start, index + 1, label))
            current = ""
    if current:
        spans.append((start, len(tags), current))
    return spans


def to_bio(spans: Iterable[Span[str]], tokens: int) -> list[str]:
    tags = [OUTSIDE] * tokens
    for start, end, label in spans:
        tags[start:end] = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)]
    return tags
