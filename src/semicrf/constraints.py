"""Rules that every reading of an input must keep. Spans and probabilities are exact under them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from operator import itemgetter

from semicrf.errors import InputError
from semicrf.spans import Sentence, Stretch


@dataclass(frozen=True)
class Characters:
    """A half-open stretch of the input's text."""

    start: int
    end: int


# Half-open tokens; characters; or each place where a phrase or a pattern matches whole tokens.
Where = Stretch | Characters | str | re.Pattern[str]


@dataclass(frozen=True)
class Force:
    """That stretch is one span with this label. With `"O"`, it is in no span."""

    where: Where
    label: str


@dataclass(frozen=True)
class Forbid:
    """No token there has this label."""

    where: Where
    label: str


@dataclass(frozen=True)
class Only:
    """Spans have no labels but these."""

    labels: Collection[str]


@dataclass(frozen=True)
class MaxLength:
    """No span with this label has more tokens."""

    label: str
    tokens: int


@dataclass(frozen=True)
class NoBoundary:
    """No span starts or ends between the tokens there or, given one number, just before that token."""

    where: Where | int


Constraint = Force | Forbid | Only | MaxLength | NoBoundary


def _touched(offsets: list[Stretch], start: int, end: int) -> tuple[int, int, bool]:
    """The tokens that characters touch, and whether they hold them whole."""
    first, last = bisect_right(offsets, start, key=itemgetter(1)), bisect_left(offsets, end, key=itemgetter(0))
    return first, last, first < last and start <= offsets[first][0] and offsets[last - 1][1] <= end


def _occurrences(pattern: re.Pattern[str], sentence: Sentence) -> Iterator[Stretch]:
    text, offsets, place = sentence.text, None, 0
    while place <= len(text) and (found := pattern.search(text, place)):
        first, last, whole = _touched(offsets := offsets or sentence.offsets, *found.span())
        if whole:
            yield first, last
        place = found.end() if whole else max(found.start() + 1, offsets[first][1] if first < last else 0)


def stretches(constraint: Constraint, sentence: Sentence) -> list[Stretch]:
    """The tokens that it is about."""
    if isinstance(constraint, Only | MaxLength):
        return [(0, len(sentence))]
    match constraint.where:
        case str(phrase) if phrase.strip():
            return list(_occurrences(re.compile(r"\s*".join(map(re.escape, "".join(phrase.split())))), sentence))
        case re.Pattern() as pattern:
            return list(_occurrences(pattern, sentence))
        case Characters(start, end) if 0 <= start < end <= len(sentence.text):
            first, last, whole = _touched(sentence.offsets, start, end)
            if isinstance(constraint, Force) and not whole:
                raise InputError(f"{constraint} is not whole tokens: it touches {sentence.tokens[first:last]!r:.200}.")
            return [(first, last)] if first < last else []
        case int(token) if isinstance(constraint, NoBoundary) and 0 < token < len(sentence):
            return [(token - 1, token + 1)]
        case (start, end) if 0 <= start < end <= len(sentence):
            return [(start, end)]
    raise InputError(
        f"{constraint} names no stretch of this input, which has {len(sentence)} tokens and "
        f"{len(sentence.text)} characters."
    )
