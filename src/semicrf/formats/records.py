"""Tells what a JSON record or a spreadsheet's row holds, and makes sentences of a file of them."""

import ast
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from semicrf.errors import InputError
from semicrf.findings import UNANNOTATED, Finding, choices
from semicrf.formats import label_studio
from semicrf.formats.fields import Record, annotations_of, find_key, is_strings
from semicrf.formats.options import Format, Offsets, ReadOptions
from semicrf.formats.standoff import Annotated, standoff_sentences
from semicrf.formats.tags import apply_tags
from semicrf.marking import span_of
from semicrf.spans import Sentence, Source, Span, between_gaps

NOT_ACCEPTED = "answers other than accept, left out"

TEXT_KEYS = ("text", "data", "content", "sentence", "document")
_TOKEN_KEYS = ("tokens", "words", "token", "word")
_TAG_KEYS = ("ner_tags", "tags", "ner", "labels", "ner_labels", "bio_tags", "label", "tag", "chunk_tags")
_SPAN_KEYS = ("spans", "entities", "label", "labels", "annotations", "ents", "annotation")
_DOCUMENT_KEYS = ("document", "document_id", "doc_id")
_TAG_NAMES = "Name them in order, as in --tag-names O,B-PER,I-PER."


def _tokens_and_tags(items: list[Any]) -> Record | None:
    """From an object for each token, if each has a tag."""
    if not (items and all(isinstance(item, dict) for item in items)):
        return None
    token, tag = (find_key(items[0], None, keys, str) for keys in ((*_TOKEN_KEYS, "text", "form"), _TAG_KEYS))
    columns = {"tokens": [item.get(token) for item in items], "tags": [item.get(tag) for item in items]}
    return columns if all(map(is_strings, columns.values())) else None


def as_record(value: Any) -> Record | None:
    """The value as an object, if it is one or stands for one."""
    match value:
        case {"tokens": [dict(), *_] as tokens} if not value.keys() & {*_SPAN_KEYS, *_TAG_KEYS}:
            return {**value, **(_tokens_and_tags(tokens) or {})}
        case dict():
            return value
        case str():
            return {"text": value}
        case [str(text), dict(rest)]:  # spaCy's training data
            return {"text": text, **rest}
        case list() if is_strings(value):
            return {"tokens": value}
        case list() if all(is_strings(pair) and len(pair) > 1 for pair in value):
            return {"tokens": [pair[0] for pair in value], "tags": [pair[-1] for pair in value]}
        case [list(tokens), list(tags)]:
            return {"tokens": tokens, "tags": tags}
        case list():
            return _tokens_and_tags(value)
    return None


def unwrapped(values: Iterable[tuple[Source, Any]], options: ReadOptions) -> Iterator[tuple[Source, Any]]:
    """The values or, if the file is one object that only wraps the records, those."""
    values = iter(values)
    match top := list(islice(values, 2)):
        case [(source, {"tokens": [list(), *_] as tokens} as whole)] if all(
            isinstance(column, list) and len(column) == len(tokens) for column in whole.values()
        ):  # a list for each field, with an item for each sentence
            return ((source, dict(zip(whole, row, strict=True))) for row in zip(*whole.values(), strict=True))
        case [(source, dict(whole))] if not (
            find_key(whole, options.text_column, ["text"], object)
            or find_key(whole, options.text_column, TEXT_KEYS, str)
            or find_key(whole, options.token_column, _TOKEN_KEYS, list)
            or label_studio.is_task(whole)
        ):
            lists = [item for item in whole.values() if item and isinstance(item, list) and not is_strings(item)]
            if len(lists) == 1 and isinstance(lists[0][0], dict | list):
                return ((source, item) for item in lists[0] if item is not None)
    return chain(top, values)


def decoded_cells(row: dict[str, str], options: ReadOptions) -> Record:
    """A spreadsheet's row, with the lists that its cells spell out in JSON, or as Python prints them."""
    record, text = dict[str, Any](row), find_key(row, options.text_column, TEXT_KEYS, str)
    for key, cell in row.items():
        for decode in (json.loads, ast.literal_eval) if key != text and cell[:1] == "[" and len(cell) < 10**6 else ():
            try:
                record[key] = json.loads(json.dumps(decode(cell)))
                break
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                pass
    return record


def tokenised(record: Record, source: Source, options: ReadOptions) -> Sentence | None:
    """The record as a sentence without spans, if it has a list of tokens. Its other fields are the `meta`."""
    text_key = find_key(record, options.text_column, ("text",), str)
    key = find_key(record, options.token_column, _TOKEN_KEYS if text_key else (*_TOKEN_KEYS, *TEXT_KEYS), list)
    if key is None or not is_strings(record[key]):
        return None
    tokens, meta = record[key], {name: value for name, value in record.items() if name != key}
    sentence = Sentence(tokens, (), record[text_key] if text_key else None, source=source, meta=meta)
    columns = {**meta, **(meta["attributes"] if isinstance(meta.get("attributes"), dict) else {})}
    asked = options.attribute_names
    names = columns if asked is None else filter(None, (find_key(columns, name, (), list) for name in asked))
    sentence.attributes = {
        name: columns[name] for name in names if is_strings(columns[name]) and 0 < len(columns[name]) == len(tokens)
    }
    return sentence


def _list_at(record: Record, key: str | None) -> list[Any]:
    return record[key] if key and isinstance(record[key], list) else []


def _answer(item: Any) -> str:
    return str(item.get("answer")).strip().lower() if isinstance(item, dict) else ""


class _Reader:
    """Sorts the records of one file by how they give their spans, since tags and offsets are read file by file."""

    def __init__(self, options: ReadOptions, findings: list[Finding]) -> None:
        self.options, self.findings = options, findings
        self.records: list[Sentence | Annotated] = []
        self.tagged: list[Sentence] = []
        self.tags: list[str] = []
        self.choice_told = False

    def _is_refused(self, item: Any, source: Source, whose: str) -> bool:
        """Prodigy gives an answer to each record and, when it merges several, to each span."""
        if refused := (answer := _answer(item)) in ("reject", "ignore"):
            self.findings.append(Finding(NOT_ACCEPTED, source, f"{whose} answer is {answer}."))
        return refused

    def _add_tagged(self, record: Record, key: str, source: Source) -> None:
        tags, options = record.pop(key), self.options
        tags = tags.split() if isinstance(tags, str) else tags
        if spaced := find_key(record, options.token_column, _TOKEN_KEYS, str):
            record[spaced] = record[spaced].split()
        sentence = tokenised(record, source, options)
        if sentence is None and (text := find_key(record, options.text_column, TEXT_KEYS, str)):
            words = record[text].split()
            by_character = len(words) != len(tags) == len(record[text])
            sentence = Sentence(
                list(record[text]) if by_character else words, (), record[text], source=source, meta=record
            )
        if sentence is None or len(sentence) != len(tags):
            found = "no list of tokens" if sentence is None else f"{len(sentence)} tokens"
            raise InputError(f"{source}: the record has {len(tags)} tags in {key!r:.80}, but {found}.")
        if not is_strings(tags) and not options.tag_names:
            raise InputError(f"{source}: the tags in {key!r:.80} are numbers. {_TAG_NAMES}")
        if options.tag_names and not all(isinstance(t, str) or 0 <= t <= options.tag_names.count(",") for t in tags):
            raise InputError(f"{source}: a tag in {key!r:.80} is a number that has no name. {_TAG_NAMES}")
        self.tagged.append(self._keep(sentence))
        self.tags += [str(tag).strip() for tag in tags]

    def _keep(self, sentence: Sentence) -> Sentence:
        """Keep a sentence that came with its tokens, and take from its other fields what `convert` writes there."""
        meta = sentence.meta
        try:
            _ = sentence.offsets
        except InputError:  # the tokens were normalised, so the text is only one more field
            sentence = Sentence(sentence.tokens, source=sentence.source, meta=meta, attributes=sentence.attributes)
        else:
            meta.pop("text", None)
        for name in ("attributes", *sentence.attributes) if sentence.attributes else ():
            meta.pop(name, None)
        self.records.append(sentence)
        return sentence

    def _add_token_spans(self, sentence: Sentence, items: list[Any], source: Source) -> None:
        """Spans as `tag` and `convert` write them, which count tokens."""

        def checked(stretches: Any) -> list[tuple[int, int]]:
            if not isinstance(stretches, list) or not all(
                isinstance(each, list | tuple)
                and len(each) == 2
                and all(type(edge) is int for edge in each)
                and 0 <= each[0] < each[1] <= len(sentence)
                for each in stretches
            ):
                raise InputError(f"{source}: {stretches!s:.80} is empty, or not within the {len(sentence)} tokens.")
            return [(start, end) for start, end in stretches]

        spans: dict[Span[str], Any] = {}  # and the probability of each
        sentence = self._keep(sentence)
        for item in items:
            for annotation in annotations_of(item, source):
                gaps = checked(item.get("gaps", [])) if isinstance(item, dict) else []
                ((start, end),) = checked(list(annotation.pieces))
                if span := span_of(checked(between_gaps(start, end, gaps)), annotation.label):
                    spans[span] = item.get("probability") if isinstance(item, dict) else None
        if isinstance(sentence.meta.get("unknown"), list):
            sentence.unknown = checked(sentence.meta.pop("unknown"))
        for span in sentence.located(sorted(spans)):
            given = isinstance(probability := spans[span], float | int | Decimal) and 0 <= probability <= 1
            sentence.spans.append(replace(span, probability=float(probability)) if given else span)
        sentence.raw = not sentence.attributes and sentence.text != " ".join(sentence.tokens)

    def _add_annotated(self, record: Record, key: str | None, source: Source) -> None:
        options, items = self.options, _list_at(record, key)
        text_key = find_key(record, options.text_column, TEXT_KEYS, str)
        record.pop(key, None)  # type: ignore[arg-type]
        counts_tokens = text_key is None or all(isinstance(item, dict) and "start_char" in item for item in items)
        if counts_tokens and (sentence := tokenised(record, source, options)) is not None:
            return self._add_token_spans(sentence, items, source)
        if text_key is None:
            raise no_text(record, source, options)
        text = record.pop(text_key)
        accepted = [item for item in items if not self._is_refused(item, source, "a span's")]
        annotations = [each for item in accepted for each in annotations_of(item, source, characters=True)]
        of_doccano = options.format is Format.DOCCANO or (
            options.format is not Format.PRODIGY
            and (key in ("label", "labels") or any(isinstance(item, dict) and "start_offset" in item for item in items))
        )
        usual = Offsets.UTF_16 if of_doccano and all(a.quote is None for a in annotations) else Offsets.CODE_POINTS
        self.records.append(Annotated(source, text, annotations, record, _own_tokens(record, text), usual))

    def add(self, source: Source, record: Record) -> None:
        options = self.options
        if self._is_refused(record, source, "the"):
            return
        names = (options.tag_column,) if options.tag_column else ()
        present = [key for name in names or (*_SPAN_KEYS, *_TAG_KEYS) if (key := find_key(record, name, (), list))]
        if not present and not names:  # Label Studio's short export names the list as the project does
            present = [key for key, value in record.items() if label_studio.is_list_of_regions(value)]
        spans = [key for key in present if any(isinstance(item, dict | list) for item in record[key])]
        tags = [key for key in present if record[key] and all(type(item) in (str, int) for item in record[key])]
        has_tokens = find_key(record, options.token_column, _TOKEN_KEYS, list | str) is not None
        if len(spans) > 1 and not self.choice_told:
            self.choice_told = True
            told = "%s: read the spans in %r. Spans are also in %s; --tag-column chooses."
            choices.warning(told, source.file, spans[0], ", ".join(map(repr, spans[1:])))
        if "spans" in present and not record["spans"] and "text" in record and is_strings(record.get("tokens")):
            # as `tag` writes it, beside the labels that came with its input
            self._add_annotated(record, "spans", source)
        elif (
            tags and (has_tokens or not spans) and spans[:1] != ["spans"] and (has_tokens or len(tags) == len(present))
        ):
            self._add_tagged(record, min(tags, key=lambda key: (*_TAG_KEYS, key.lower()).index(key.lower())), source)
        elif present or _answer(record) == "accept" or record.get("annotator") not in (None, ""):
            self._add_annotated(record, next(iter(spans or present), None), source)
        elif (spaced := find_key(record, options.tag_column, _TAG_KEYS, str)) and record[spaced]:
            self._add_tagged(record, spaced, source)
        elif has_tokens or find_key(record, options.text_column, TEXT_KEYS, str):
            detail = f"the record has no spans or tags, only {', '.join(record):.200}."
            self.findings.append(Finding(UNANNOTATED, source, detail))
        else:
            raise no_text(record, source, options)

    def finish(self) -> list[Sentence]:
        apply_tags(self.tagged, self.tags, self.options, self.findings)
        annotated = [record for record in self.records if isinstance(record, Annotated)]
        made = iter(standoff_sentences(annotated, self.options, self.findings))
        sentences = [next(made) if isinstance(record, Annotated) else record for record in self.records]
        for sentence in sentences:
            if (key := find_key(sentence.meta, None, _DOCUMENT_KEYS, str | int)) and sentence.source:
                sentence.document = f"{sentence.source.file}:{sentence.meta[key]}"
        return sentences


def no_text(record: Record, source: Source, options: ReadOptions) -> InputError:
    return InputError(
        f"{source}: expected a string {options.text_column or 'text'!r}, or a list of strings "
        f"{options.token_column or 'tokens'!r}, but the fields are {', '.join(record) or 'none':.300}. "
        "Name the text's field with --text-column."
    )


def _own_tokens(record: Record, text: str) -> list[tuple[int, int]] | None:
    """Where the record's tokens are in its text, if it lists them and they hold all of it."""
    listed = _list_at(record, "tokens" if "tokens" in record else None)
    tokens: list[Any] = [token.get("text") if isinstance(token, dict) else token for token in listed]
    if not tokens or not is_strings(tokens):
        return None
    del record["tokens"]
    words = [word for token in tokens for word in token.split()]
    return Sentence(words, (), text).offsets if "".join(words) == "".join(text.split()) else None


def record_sentences(
    values: Iterable[tuple[Source, Any]], options: ReadOptions, findings: list[Finding]
) -> list[Sentence]:
    reader, tasks = _Reader(options, findings), []
    for source, value in unwrapped(values, options):
        if (record := as_record(value)) is None:
            raise InputError(f"{source}: expected an object with a text and its spans, or with tokens and their tags.")
        if label_studio.is_task(record) and "spans" not in record:
            tasks.append((source, record))
        else:
            reader.add(source, record)
    reader.records += label_studio.annotated_tasks(tasks, options, findings)
    return reader.finish()
