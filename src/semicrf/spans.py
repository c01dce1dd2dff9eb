"""Span and Sentence: what every reader, model and scorer passes around."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain
from typing import Any, Generic, NamedTuple, TypeVar, cast

from semicrf.errors import InputError

OUTSIDE = "O"
Label = TypeVar("Label", str, int)
Stretch = tuple[int, int]  # half-open


def named_labels(labels: Iterable[str]) -> list[str]:
    """The labels other than `O`."""
    return [label for label in labels if label != OUTSIDE]


def between_gaps(start: int, end: int, gaps: Iterable[Stretch]) -> list[Stretch]:
    edges = [start, *chain.from_iterable(gaps), end]
    return list(zip(edges[::2], edges[1::2], strict=True))


@dataclass(frozen=True, slots=True, order=True, repr=False)
class Span(Generic[Label]):
    """Tokens `start` to `end`, half-open, with a label. Spans compare, sort, hash and unpack as those three."""

    start: int
    end: int
    label: Label
    text: str | None = field(default=None, compare=False)
    start_char: int | None = field(default=None, compare=False)
    end_char: int | None = field(default=None, compare=False)
    probability: float | None = field(default=None, compare=False)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.start, self.end, self.label))

    @property
    def gaps(self) -> tuple[Stretch, ...]:
        """The stretches between `start` and `end` that are no part of it. Only a `DiscontinuousSpan` has any."""
        return ()

    def pieces(self) -> list[Stretch]:
        return between_gaps(self.start, self.end, self.gaps)

    def __repr__(self) -> str:
        known = ((name, getattr(self, name)) for name in ("text", "probability", "gaps"))
        extras = "".join(f", {name}={value!r}" for name, value in known if value not in (None, ()))
        return f"{type(self).__name__}({self.start}, {self.end}, {self.label!r}{extras})"


@dataclass(frozen=True, slots=True, repr=False)
class DiscontinuousSpan(Span[str]):
    """A span in several pieces, such as "lung cancer" in "lung and skin cancer". `text` joins them by spaces."""

    gaps: tuple[Stretch, ...] = ()

    def __lt__(self, other: Span[str]) -> bool:
        return (*self, self.gaps) < (*other, other.gaps)

    def __gt__(self, other: Span[str]) -> bool:
        return (*self, self.gaps) > (*other, other.gaps)


class _Draft(Generic[Label]):
    """Becomes a `Span` once its slots are filled, which is several times faster than a frozen class's `__init__`."""

    __slots__ = Span.__slots__

    def __init__(
        self,
        start: int,
        end: int,
        label: Label,
        text: str | None = None,
        start_char: int | None = None,
        end_char: int | None = None,
        probability: float | None = None,
    ) -> None:
        self.start, self.end = start, end
        self.label: Label = label
        self.text, self.start_char, self.end_char = text, start_char, end_char
        self.probability = probability
        self.__class__ = Span  # type: ignore[assignment]


def spans_from_columns(*columns: Iterable[Any]) -> list[Span[Any]]:
    """Many spans, from a column for each of the first three or more fields."""
    return cast("list[Span[Any]]", list(map(_Draft, *columns)))


class Source(NamedTuple):
    """Where a sentence was read. It prints as `file:line`."""

    file: str
    line: int
    token_lines: Sequence[int] = ()  # the line of each token, if they differ

    def of_token(self, token: int) -> "Source":
        return Source(self.file, self.token_lines[token] if 0 <= token < len(self.token_lines) else self.line)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Reading(NamedTuple):
    """One way to label a whole sentence, and its probability."""

    spans: list[Span[str]]
    probability: float


class Sentence:
    """Tokens and their labelled spans; it may be as long as a whole document.

    Args:
        tokens: The words, or characters.
        spans: `Span`s or `(start, end, label)` triples. Tokens outside every span have the label `O`.
        text: The string that the tokens were taken from. By default, the tokens joined by spaces.
        offsets: Where each token starts and ends in `text`. By default, each is looked for in turn.
        document: Consecutive sentences that have the same document, other than `None`, are context for each other.
        source: The file and line where it was read.
        meta: The record's other fields, which tagging passes on.
        attributes: More columns by name, such as the part of speech, each with a value for every token.
        unknown: Half-open stretches of tokens whose labels nobody has given. Training does not take them as `O`.
        raw: Whether the spans were marked on `text`, so that the tokens are only one way to split it.

    When asked, tagging also fills in `readings`, `alternatives`, and the `probability` that it is wholly right.
    """

    __slots__ = (
        "_offsets",
        "_text",
        "alternatives",
        "attributes",
        "document",
        "meta",
        "probability",
        "raw",
        "readings",
        "source",
        "spans",
        "tokens",
        "unknown",
    )

    def __init__(
        self,
        tokens: list[str],
        spans: Iterable[Span[str] | tuple[int, int, str]] = (),
        text: str | None = None,
        offsets: list[tuple[int, int]] | None = None,
        document: str | int | None = None,
        source: Source | None = None,
        meta: dict[str, Any] | None = None,
        attributes: dict[str, list[str]] | None = None,
        unknown: Sequence[Stretch] = (),
        raw: bool = False,
    ) -> None:
        if isinstance(tokens, str):
            raise InputError("A Sentence takes a list of tokens, not a string. Split the text first.")
        self.tokens = tokens
        self.spans: list[Span[str]] = [s if isinstance(s, Span) else Span(*s) for s in spans] if spans else []
        self._text = text
        self._offsets = offsets
        self.document = document
        self.source = source
        self.meta = {} if meta is None else meta
        self.attributes = {} if attributes is None else attributes
        self.unknown = unknown
        self.raw = raw
        self.readings: Sequence[Reading] = ()
        self.alternatives: list[Span[str]] | None = None
        self.probability: float | None = None

    @property
    def has_own_text(self) -> bool:
        """Whether `text` was given, rather than made by joining the tokens."""
        return self._text is not None

    @property
    def text(self) -> str:
        return " ".join(self.tokens) if self._text is None else self._text

    @property
    def offsets(self) -> list[tuple[int, int]]:
        """For each token, its half-open range of characters in `text`."""
        if self._text is None:
            starts = accumulate((len(token) + 1 for token in self.tokens), initial=0)
            return [(start, start + len(token)) for start, token in zip(starts, self.tokens, strict=False)]
        if self._offsets is None:
            offsets, end, find = [], 0, self._text.find
            for token in self.tokens:
                start = find(token, end)
                if start < 0:
                    raise InputError(f"The token {token!r} is not in the sentence's text after character {end}.")
                offsets.append((start, end := start + len(token)))
            self._offsets = offsets
        return self._offsets

    def located(self, spans: Iterable[Span[str] | tuple[int, int, str]]) -> list[Span[str]]:
        """The given spans, with their text and character offsets in this sentence."""
        located: list[Any] = []
        tokens, whole, at, left = self.tokens, self._text, 0, 0  # `left` is the offset of the token `at`
        for span in spans:
            start, end, label = span
            if whole is None:
                at, left = (at, left) if at <= start else (0, 0)
                left += len("".join(tokens[at:start])) + start - at
                at, text = start, " ".join(tokens[start:end])
            else:
                left = self.offsets[start][0]
                text = whole[left : self.offsets[end - 1][1]]
            if type(span) is DiscontinuousSpan:
                pieces = self.located((*piece, label) for piece in span.pieces())
                joined = " ".join(piece.text or "" for piece in pieces)
                located.append(DiscontinuousSpan(start, end, label, joined, left, left + len(text), gaps=span.gaps))
            else:
                located.append(_Draft(start, end, label, text, left, left + len(text)))
        return located

    def place(self, span: Span[str], otherwise: str) -> str:
        """The file and line of one of its spans, if it was read from a file."""
        return str(self.source.of_token(span.start)) if self.source else otherwise

    def with_spans(self, spans: list[Span[str]]) -> "Sentence":
        """A sentence like this one, with other spans."""
        copy = Sentence(list(self.tokens), (), self._text, self._offsets, self.document, self.source, dict(self.meta))
        copy.spans, copy.attributes = spans, dict(self.attributes)
        return copy

    def unlabelled(self) -> "Sentence":
        """A copy to be tagged. Raw text loses its tokens too, since they were cut to fit the spans."""
        if self.raw or (not self.tokens and self._text is not None):
            return Sentence([], (), self.text, None, self.document, self.source, dict(self.meta))
        return self.with_spans([])

    def fields(self) -> dict[str, list[str]]:
        """For each label, the texts of the spans that have it, in order."""
        texts: dict[str, list[str]] = {}
        for span in self.located(self.spans):
            texts.setdefault(span.label, []).append(span.text or "")
        return texts

    def _repr_html_(self) -> str:
        """How a notebook shows it."""
        from semicrf.pages import tagged_fragment

        return tagged_fragment(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sentence) and (self.tokens, self.spans) == (other.tokens, other.spans)

    def __len__(self) -> int:
        return len(self.tokens)

    def __repr__(self) -> str:
        return f"Sentence({self.tokens!r}, {self.spans!r})"
