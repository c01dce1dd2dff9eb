"""What a user may say about a file, in place of having it recognised."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

from semicrf.errors import InputError
from semicrf.schemes import Scheme


class Format(StrEnum):
    CONLL = "conll"
    CONLLU = "conllu"
    CSV = "csv"
    TSV = "tsv"
    JSON = "json"
    JSONL = "jsonl"
    DOCCANO = "doccano"
    PRODIGY = "prodigy"
    LABEL_STUDIO = "label-studio"
    BRAT = "brat"
    XML = "xml"
    SPACY = "spacy"
    TEXT = "text"
    TOKENS = "tokens"
    DOCUMENT = "document"


JSON_FORMATS = (Format.JSON, Format.JSONL, Format.DOCCANO, Format.PRODIGY, Format.LABEL_STUDIO)
PLAIN_FORMATS = (Format.TEXT, Format.TOKENS, Format.DOCUMENT)


class Offsets(StrEnum):
    """What character offsets count."""

    CODE_POINTS = "code-points"
    UTF_16 = "utf-16"
    GRAPHEMES = "graphemes"
    BYTES = "bytes"


@dataclass(frozen=True)
class ReadOptions:
    """A column is a name, or a number from 1; a negative one counts from the end. `None` is recognised."""

    format: str | None = None
    scheme: str | None = None
    token_column: str | int | None = None
    tag_column: str | int | None = None
    text_column: str | int | None = None
    tag_names: str | None = None  # for tags that are numbers from 0, separated by commas
    offsets: str | None = None
    encoding: str = "utf-8"
    attributes: str | Sequence[str | int] | None = None  # columns, in a list or separated by commas; or "all"

    def __post_init__(self) -> None:
        for name, choices in (("format", Format), ("scheme", Scheme), ("offsets", Offsets)):
            if (value := getattr(self, name)) is not None:
                if str(value).lower() not in list(choices):
                    raise InputError(f"There is no {name} {value!r}. The choices are {', '.join(choices)}.")
                object.__setattr__(self, name, choices(str(value).lower()))

    @property
    def attribute_names(self) -> list[str] | None:
        """The columns that were asked for, or `None` for all."""
        asked = self.attributes or ()
        names = [str(name).strip() for name in (str(asked).split(",") if isinstance(asked, str | int) else asked)]
        return None if names == ["all"] else list(dict.fromkeys(names))

    def with_attributes(self) -> Self:
        """For a reader that passes columns on, to a model that takes those it needs or to another file."""
        return replace(self, attributes=self.attributes or "all")
