"""Reads brat's standoff files: a text, and beside it an .ann file with a line for each annotation."""

import re
from pathlib import Path

from semicrf.errors import InputError
from semicrf.findings import UNANNOTATED, Finding
from semicrf.formats.lines import TextFile
from semicrf.formats.standoff import Annotated, Annotation
from semicrf.spans import Source

EMPTY = "empty .ann files, taken as documents without spans"

_SPAN = re.compile(r"T\S*\s+(?P<label>\S+) (?P<pieces>\d{1,18} \d{1,18}(; ?\d{1,18} \d{1,18})*)(\s(?P<quote>.*))?")
_OTHER = re.compile(r"[REAMN#*]\S*\s")  # relations, events, attributes, normalisations and notes


def beside(path: Path, suffix: str) -> Path | None:
    """The file of the same name with that suffix, if there is one."""
    stem = path.with_name(re.sub(r"(?i)(\.(txt|ann))?(\.gz)?$", "", path.name, count=1) or path.name)
    found = (Path(f"{stem}{ending}") for ending in (suffix, suffix.upper(), f"{suffix}.gz"))
    return next(filter(Path.is_file, found), None)


def brat_document(path: Path, encoding: str, findings: list[Finding]) -> Annotated | None:
    """The document of which `path` is either file, unless it has no .ann file."""
    text_path, spans_path = beside(path, ".txt"), beside(path, ".ann")
    if text_path is None:
        raise InputError(f"{path}: found no .txt file of the same name, which brat keeps the text in.")
    if spans_path is None:
        findings.append(Finding(UNANNOTATED, Source(str(path), 1), "there is no .ann file beside it."))
        return None
    source, annotations = Source(str(spans_path), 1), []
    lines = [(number, line) for number, line in TextFile(spans_path, encoding).lines() if line.strip()]
    for number, line in lines:
        if match := _SPAN.fullmatch(line):
            edges = list(map(int, re.findall(r"\d+", match["pieces"])))
            pieces = tuple(zip(edges[::2], edges[1::2], strict=True))
            annotations.append(Annotation(pieces, match["label"], match["quote"] or None, number))
        elif not _OTHER.match(line):
            raise InputError(f"{spans_path}:{number}: expected an annotation, such as 'T1<tab>PER 0 3<tab>Ada'.")
    if not lines:
        findings.append(Finding(EMPTY, source, "the file is empty. If nobody has annotated its text yet, remove it."))
    return Annotated(source, TextFile(text_path, encoding).whole(), annotations)
