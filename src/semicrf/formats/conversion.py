"""Writes sentences in another format, and reads them back to be sure that no span was lost."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import zip_longest
from pathlib import Path
from typing import Any

from semicrf.errors import InputError
from semicrf.findings import Finding, warn_of
from semicrf.formats import exports, writers
from semicrf.formats.json_values import to_json
from semicrf.formats.options import ReadOptions
from semicrf.formats.reading import read_with_findings
from semicrf.formats.spacy_docs import docs_of
from semicrf.pages import tagged_page
from semicrf.preparation import flatten
from semicrf.schemes import PREFIXES, Scheme
from semicrf.spans import Sentence, Span


class Target(StrEnum):
    CONLL = "conll"
    CONLLU = "conllu"
    CSV = "csv"
    TSV = "tsv"
    TAGS = "tags"
    JSONL = "jsonl"
    JSON = "json"
    DOCCANO = "doccano"
    PRODIGY = "prodigy"
    LABEL_STUDIO = "label-studio"
    BRAT = "brat"
    XML = "xml"
    SPACY = "spacy"
    HTML = "html"


_WITH_TAGS = (Target.CONLL, Target.CONLLU, Target.CSV, Target.TSV, Target.TAGS)


def _lines(records: Iterable[dict[str, Any]]) -> Iterator[str]:
    return (to_json(record) + "\n" for record in records)


def _list(records: Iterable[dict[str, Any]]) -> list[str]:
    return ["[\n", ",\n".join(map(to_json, records)), "\n]\n"]


def _text(sentences: Sequence[Sentence], target: Target, scheme: Scheme) -> Iterable[str]:
    attributes = list({name: None for sentence in sentences for name in sentence.attributes})
    makers: dict[Target, Callable[[], Iterable[str]]] = {
        Target.CONLL: lambda: writers.as_columns(sentences, scheme, attributes),
        Target.CONLLU: lambda: writers.as_conllu(sentences, scheme),
        Target.CSV: lambda: writers.as_token_sheet(sentences, scheme, attributes, ","),
        Target.TSV: lambda: writers.as_token_sheet(sentences, scheme, attributes, "\t"),
        Target.TAGS: lambda: _lines(exports.tag_records(sentences, scheme)),
        Target.JSONL: lambda: _lines(exports.span_records(sentences)),
        Target.JSON: lambda: _list(exports.span_records(sentences)),
        Target.DOCCANO: lambda: _lines(exports.doccano_records(sentences)),
        Target.PRODIGY: lambda: _lines(exports.prodigy_records(sentences)),
        Target.LABEL_STUDIO: lambda: _list(exports.label_studio_tasks(sentences)),
        Target.XML: lambda: exports.as_xml(sentences),
        Target.HTML: lambda: tagged_page(sentences, sorted({span.label for s in sentences for span in s.spans})),
    }
    return makers[target]()


def _placed(sentences: Iterable[Sentence]) -> Iterator[tuple[tuple[Any, ...], Sentence, Span[str]]]:
    """Each span, after its label and its place among the visible characters, which no way of splitting changes."""
    seen = 0
    for sentence in sentences:
        before = [seen]
        for token in sentence.tokens:
            before.append(seen := seen + len("".join(token.replace("\u200b", "").replace("\ufeff", "").split())))
        places = [([before[edge] for piece in span.pieces() for edge in piece], span.label) for span in sentence.spans]
        for place, span in sorted(zip(places, sentence.spans, strict=True), key=lambda pair: pair[0]):
            yield place, sentence, span


def _verify(sentences: Sequence[Sentence], written: Path, target: Target, scheme: Scheme) -> None:
    options = ReadOptions(
        "jsonl" if target is Target.TAGS else target,
        None if scheme in PREFIXES else scheme,
        tag_column=-1 if target in (Target.CONLL, Target.CSV, Target.TSV) else None,
        offsets="utf-16" if target is Target.DOCCANO else None,
    )
    advice = "Nothing was written. The format jsonl holds every span."
    try:
        again, _ = read_with_findings(written, options)
    except InputError as error:
        problem = str(error).removeprefix(str(written))
        raise InputError(f"This data would not be valid as {target} (at output{problem}) {advice}") from None
    for ours, theirs in () if again == sentences else zip_longest(_placed(sentences), _placed(again)):
        if ours is None:
            raise InputError(f"As {target}, this data would read back with more spans than it has. {advice}")
        if theirs is None or ours[0] != theirs[0]:
            how = f"{target} with the scheme {scheme}" if target in _WITH_TAGS else target
            raise exports.cannot_hold(ours[1], ours[2], f"would not read back the same from {how}. {advice}")


def convert(sentences: Sequence[Sentence], target: Target, scheme: Scheme, path: Path) -> None:
    """Write a new file or, for brat, folder. Spans that the format cannot hold are refused."""
    if target in _WITH_TAGS:
        flatten(sentences)
    files: list[tuple[Path, Iterable[str]]] = []
    if target is Target.BRAT:
        path.mkdir()
        files = [(path / name, [text]) for name, text in exports.brat_files(sentences)]
    elif target is Target.SPACY:
        path.write_bytes(docs_of(sentences))
    else:
        files = [(path, _text(sentences, target, scheme))]
    for name, pieces in files:
        with name.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            file.writelines(pieces)
    if target is not Target.HTML:
        _verify(sentences, path, target, scheme)
    if target not in (*_WITH_TAGS, Target.JSONL, Target.JSON, Target.SPACY):
        detail = f"{target} cannot mark labels as unknown, so these tokens will look like O."
        warn_of(Finding("sentences with unknown labels", s.source, detail) for s in sentences if s.unknown and s.source)
