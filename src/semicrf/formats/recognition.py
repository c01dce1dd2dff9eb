"""Lists the files that paths stand for, and tells the format of each."""

import re
from collections.abc import Iterable
from pathlib import Path

from semicrf.errors import InputError
from semicrf.findings import choices
from semicrf.formats.brat import beside
from semicrf.formats.conllu import is_conllu
from semicrf.formats.lines import STDIN, Name, TextFile, suffix_of
from semicrf.formats.options import Format, ReadOptions
from semicrf.formats.sheets import looks_like_a_sheet

Names = Name | Iterable[Name]

_SUFFIXES = {
    ".json": Format.JSON,
    ".jsonl": Format.JSONL,
    ".ndjson": Format.JSONL,
    ".xml": Format.XML,
    ".csv": Format.CSV,
}
_NOT_DATA = re.compile(r"(?i)(readme|licen[cs]e|copying|changelog|notice)(\..*)?|.*\.(md|conf)|thumbs\.db|desktop\.ini")
_JSON = re.compile(r'\s*+(\[?\s*+\{\s*+"[^"\n]*+"\s*+:|\[\s*+\[[\s\[]*+"|\[\s*+\]\s*+\Z)')
_XML = re.compile(
    r"\s*+(<\?xml|<!--|<!DOCTYPE|<[\w:.-]++(\s[^<>]*+)?>(\s*+<[\w!]|[^<\n]*+<[\w:.-]++[^<>\n]*+>[^<\n]*+</))"
)


def _in_folder(folder: Path) -> list[Path]:
    def wanted(path: Path) -> bool:
        hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts)
        return not hidden and not _NOT_DATA.fullmatch(path.name) and path.is_file()

    def by_number(path: Path) -> list[str]:
        return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", path.as_posix())]

    return sorted(filter(wanted, folder.rglob("*")), key=by_number)


def listed(paths: Names) -> list[Name]:
    return [paths] if isinstance(paths, str) or not isinstance(paths, Iterable) else list(paths)


def files_of(paths: Names, options: ReadOptions) -> list[tuple[Name, Format | None]]:
    """Each file, with its format if the options or its neighbours give it. A brat document is listed once."""
    files: dict[object, tuple[Name, Format | None]] = {}
    kind = Format(options.format) if options.format else None
    for path in listed(paths):
        folder = path != STDIN and Path(path).is_dir()
        members: list[Name] = list(_in_folder(Path(path))) if folder else [path]
        if not members:
            raise InputError(f"{path}: the folder has no files to read.")
        of_brat = any(suffix_of(member) == ".ann" for member in members)
        for member in members:
            is_text = suffix_of(member) == ".txt" and (of_brat or kind is Format.BRAT or beside(Path(member), ".ann"))
            if kind in (None, Format.BRAT) and (suffix_of(member) == ".ann" or is_text):
                files[beside(Path(member), ".txt") or member] = member, Format.BRAT
            elif kind is Format.BRAT and not folder:
                raise InputError(f"{member}: expected brat's .txt or .ann file, or a folder of them.")
            elif folder and (kind is Format.BRAT or (kind is None and of_brat)):
                choices.warning("%s: passed over, as no part of the brat collection in its folder.", member)
            else:
                files[len(files)] = member, Format.SPACY if kind is None and suffix_of(member) == ".spacy" else kind
    return list(files.values())


def marked_up_format(file: TextFile) -> Format | None:
    """JSON, XML or CoNLL-U, which can be told for certain, or else the format that the file's name gives."""
    if _JSON.match(file.head):
        return Format.JSON
    if _XML.match(file.head) and (file.suffix == ".xml" or not re.search(r"(?m)\s(O|[BI]-\w+)\r?$", file.head)):
        return Format.XML
    return Format.CONLLU if is_conllu(file.head_lines) else _SUFFIXES.get(file.suffix)


def labelled_format(file: TextFile, options: ReadOptions) -> Format:
    return marked_up_format(file) or (Format.CSV if looks_like_a_sheet(file, options) else Format.CONLL)
