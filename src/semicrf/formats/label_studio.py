"""Reads the tasks of a Label Studio export, which calls their annotations "completions" before version 1."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from semicrf.errors import InputError
from semicrf.findings import UNANNOTATED, Finding
from semicrf.formats.fields import Record, annotations_of
from semicrf.formats.options import ReadOptions
from semicrf.formats.standoff import Annotated, Annotation
from semicrf.spans import Source

UNLABELLED = "regions without a label, left out"
DISAGREEMENTS = "tasks whose annotations differ, of which one was read"


def is_task(record: Record) -> bool:
    return isinstance(record.get("data"), dict) and not isinstance(record.get("text"), str)


def is_list_of_regions(value: Any) -> bool:
    return bool(_objects(value)) and all({"start", "end", "labels"} <= item.keys() for item in _objects(value))


def _objects(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _regions(annotation: Record, source: Source, options: ReadOptions, findings: list[Finding]) -> list[Annotation]:
    """Its labelled stretches of text. Relations, choices and the like are passed over."""
    found = []
    for result in _objects(annotation.get("result")):
        kind, value = str(result.get("type", "labels")).lower(), result.get("value")
        if options.tag_column not in (None, result.get("from_name")) or not isinstance(value, dict):
            continue
        if kind in ("hypertextlabels", "paragraphlabels"):
            raise InputError(f"{source}: the task has {kind}, whose offsets are not those of a plain text.")
        if value.get("labels") == []:
            findings.append(Finding(UNLABELLED, source, f"the region at {value.get('start')!s:.20} has no label."))
        elif "labels" in value or kind == "labels":
            found += annotations_of(value, source)
        elif kind == "taxonomy" and "start" in value and isinstance(paths := value.get("taxonomy"), list):
            labels = ["/".join(map(str, path)) if isinstance(path, list) else path for path in paths]
            found += annotations_of({**value, "labels": labels}, source)
    return found


def text_key(data: Record, options: ReadOptions, votes: Counter[str] | None = None) -> str | None:
    """Which field of a task's data was labelled. An export does not say, so it is the one that the spans quote."""
    texts = [key for key, value in data.items() if isinstance(value, str) and options.text_column in (None, key)]
    return max(texts, key=lambda key: (votes[key] if votes else 0, key == "text", len(data[key])), default=None)


def annotated_tasks(
    tasks: Sequence[tuple[Source, Record]], options: ReadOptions, findings: list[Finding]
) -> list[Annotated]:
    """Each annotated task, with its ground truth or else its latest annotation."""
    chosen, votes = [], Counter[str]()
    for source, task in tasks:
        given = _objects(task.get("annotations") or task.get("completions"))
        done = [each for each in given if not (each.get("was_cancelled") or each.get("skipped"))]
        if not done:
            findings.append(Finding(UNANNOTATED, source, f"task {task.get('id', '')!s:.40} has no annotation."))
            continue
        done.sort(
            key=lambda each: (bool(each.get("ground_truth")), str(each.get("updated_at") or each.get("created_at")))
        )
        versions = [_regions(each, source, options, findings) for each in done]
        if len({frozenset(region[:2] for region in version) for version in versions}) > 1:
            which = "ground truth" if done[-1].get("ground_truth") else "latest"
            findings.append(
                Finding(DISAGREEMENTS, source, f"of task {task.get('id', '')!s:.40}, the {which} was read.")
            )
        chosen.append((source, task, versions[-1]))
        for key, text in task["data"].items():
            for pieces, _, quote, _ in versions[-1][:20] if isinstance(text, str) else ():
                votes[key] += bool(quote) and (text[slice(*pieces[0])] == quote) + (str(quote) in text)
    records = []
    for source, task, regions in chosen:
        if (name := text_key(task["data"], options, votes)) is None:
            raise InputError(f"{source}: the task's data has no text {options.text_column or ''}".strip() + ".")
        meta = {"id": task["id"]} if "id" in task else {}
        meta |= {key: value for key, value in task["data"].items() if key != name}
        records.append(Annotated(source, task["data"][name], regions, meta))
    return records
