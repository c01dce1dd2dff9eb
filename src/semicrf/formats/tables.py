"""Labelled data that is already in memory, in a Hugging Face `datasets` table or a pandas data frame."""

import json
from collections.abc import Iterator
from typing import Any

from semicrf.errors import InputError
from semicrf.findings import Finding
from semicrf.formats.options import ReadOptions
from semicrf.formats.records import record_sentences
from semicrf.schemes import UNKNOWN
from semicrf.spans import Sentence, Source


def is_table(data: object) -> bool:
    return any(kind.__module__.startswith("datasets.") or kind.__name__ == "DataFrame" for kind in type(data).__mro__)


def _records(table: Any) -> Iterator[dict[str, Any]]:
    """With names for `ClassLabel` numbers, of which a negative one is an unknown label."""
    if isinstance(table, dict):
        raise InputError(f"These are several tables. Choose one of {', '.join(table)}, as in data['train'].")
    if hasattr(table, "iloc"):
        yield from json.loads(table.to_json(orient="records", default_handler=str))
        return
    kinds: dict[str, Any] = {column: getattr(kind, "feature", None) for column, kind in (table.features or {}).items()}
    names = {column: kind.names for column, kind in kinds.items() if hasattr(kind, "names")}
    for row in table.with_format(None):
        yield row | {c: [own[n] if n >= 0 else UNKNOWN for n in row[c]] for c, own in names.items() if row[c]}


def table_sentences(table: Any, options: ReadOptions, findings: list[Finding]) -> list[Sentence]:
    """Each row is a record, as in JSON Lines. Its source's line is its number from 1."""
    rows = ((Source("<table>", number), record) for number, record in enumerate(_records(table), 1))
    return record_sentences(rows, options, findings)
