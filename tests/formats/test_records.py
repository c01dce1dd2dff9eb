import json
import re

import pytest

from semicrf import Sentence
from semicrf.errors import InputError
from semicrf.formats import InputWarning
from tests.helpers import spans

OSLO = {"start": 3, "end": 7, "label": "LOC"}
TAGGED = {"tokens": ["to", "Oslo"], "ner_tags": ["O", "B-LOC"]}


def region(start, end, text, label="LOC"):
    value = {"start": start, "end": end, "text": text, "labels": [label]}
    return {"from_name": "label", "to_name": "text", "type": "labels", "value": value}


def task(*annotations, key="annotations", **data):
    return {"id": 1, "data": data or {"text": "to Oslo"}, key: list(annotations)}


@pytest.mark.parametrize(
    "record",
    [
        TAGGED,
        {"words": ["to", "Oslo"], "pos": ["TO", "NNP"], "labels": ["O", "U-LOC"]},
        {"text": "to Oslo", "tokens": ["to", "Oslo"], "tags": ["O", "B-LOC"], "label": ["travel"]},
        {"text": ["to", "Oslo"], "tags": ["O", "LOC"]},
        {"tokens": ["to", "Oslo"], "entities": [{"start": 1, "end": 2, "type": "LOC"}]},
        {"tokens": [{"text": "to", "tag": "O"}, {"text": "Oslo", "tag": "B-LOC"}]},
        {"text": "to Oslo", "label": [[3, 7, "LOC"]], "spans": []},
        [["to", "O"], ["Oslo", "B-LOC"]],
        ["to Oslo", {"entities": [[3, 7, "LOC"]]}],
        {"text": "to Oslo", "label": [[3, 7, "LOC"]], "Comments": []},
        {"text": "to Oslo", "labels": [[3, 7, "LOC"]], "annotation_approver": None},
        {"data": "to Oslo", "label": [[3, 7, "LOC"]]},
        {
            "text": "to Oslo",
            "entities": [{"id": 1, "label": "LOC", "start_offset": 3, "end_offset": 7}],
            "relations": [],
        },
        {"text": "to Oslo", "annotations": [{"label": "LOC", "start_offset": 3, "end_offset": 7, "user": 1}]},
        {"text": "to Oslo", "entities": [[3, 7, "LOC"]], "cats": ["travel"]},
        {"text": "to Oslo", "tokens": [{"text": "to"}, {"text": "Oslo"}], "spans": [OSLO], "answer": "accept"},
        {"text": "to Oslo", "tokens": ["to", "Oslo"], "spans": [OSLO]},
        {"text": "to Oslo", "ner": [region(3, 7, "Oslo")["value"]], "annotator": 1},
        task(
            {"result": [region(3, 7, "Oslo"), {"type": "choices", "value": {"choices": ["a"]}}, {"type": "relation"}]}
        ),
        task({"result": [region(3, 7, "Oslo")]}, key="completions", title="A longer title", body="to Oslo"),
    ],
)
def test_records_of_every_kind_as_lines_or_as_a_list(read, record):
    expected = [Sentence(["to", "Oslo"], [(1, 2, "LOC")])] * 2
    assert read([record] * 2, "f.jsonl") == expected
    assert read(json.dumps([record] * 2, indent=2), "f.json") == expected
    assert read(json.dumps({"version": 1, "examples": [record] * 2}), "f.json") == expected


def test_a_list_of_sentences_or_a_list_for_each_field(read):
    assert spans(read(json.dumps([[{"word": "Oslo", "ner": "B-LOC"}]]), "f.json")) == "Oslo/LOC"
    assert spans(read([{"tokens": [["to"], ["Oslo"]], "tags": [["O"], ["B-LOC"]]}])) == "Oslo/LOC"


def test_of_several_fields_with_spans_the_one_that_was_read_is_named(read, caplog):
    records = [{"text": "to Oslo", "spans": [OSLO], "label": [[0, 2, "X"]]}]
    assert (spans(read(records)), spans(read(records, tag_column="label"))) == ("Oslo/LOC", "to/X")
    assert "read the spans in 'spans'. Spans are also in 'label'" in caplog.text


def test_a_record_keeps_its_line_its_document_and_its_other_fields(read):
    text = json.dumps([TAGGED | {"doc_id": 4, "id": "007"}, {"text": "a", "spans": [], "doc_id": 4}], indent=0)
    first, second = read(text, "f.json")
    assert (first.source.line, second.source.line, first.meta["id"]) == (2, 14, "007")
    assert first.document == second.document is not None


def test_a_list_of_a_value_for_each_token_is_an_attribute(read):
    assert read([TAGGED | {"pos": ["TO", "NNP"]}], attributes="pos")[0].attributes == {"pos": ["TO", "NNP"]}


def test_tags_that_are_numbers_need_names(read):
    records = [TAGGED | {"ner_tags": [0, 1]}]
    assert spans(read(records, tag_names="O,B-LOC")) == "Oslo/LOC"
    with pytest.raises(InputError, match=r"are numbers.*--tag-names"):
        read(records)


def test_only_accepted_answers_are_read(read):
    records = [{"text": "to Oslo", "spans": [OSLO], "answer": answer} for answer in ("reject", "accept", "ignore")]
    records += [{"text": "nothing", "answer": "accept"}, {"text": "to Bodø", "spans": [OSLO | {"answer": "reject"}]}]
    with pytest.warns(InputWarning, match="other than accept, left out: 3"):
        assert [len(sentence.spans) for sentence in read(records)] == [1, 0, 0]


@pytest.mark.parametrize(
    "untouched",
    [
        {"text": "to Oslo"},
        task(),
        task({"result": [], "was_cancelled": True}),
        task({"result": [], "skipped": True}, key="completions"),
        task() | {"predictions": [{"result": [region(3, 7, "Oslo")]}]},
    ],
)
def test_a_document_that_nobody_has_annotated_is_left_out(read, untouched):
    with pytest.warns(InputWarning, match="f.conll:1: .*nobody has annotated, left out: 1"):
        assert read([untouched, task({"result": []}, text="empty")]) == [Sentence(["empty"])]


def test_doccano_keeps_untouched_documents_in_a_file_of_their_own(read):
    with pytest.warns(InputWarning, match="nobody has annotated"):
        assert read([{"data": "a", "label": []}], "unknown.jsonl") == []


def test_of_annotations_that_differ_the_ground_truth_or_else_the_latest_is_read(read):
    old = {"result": [region(3, 7, "Oslo", "OLD")], "updated_at": "2024-01-01"}
    new = {"result": [region(3, 7, "Oslo", "NEW")], "updated_at": "2025-01-01"}
    with pytest.warns(InputWarning, match="annotations differ"):
        assert spans(read([task(new, old), task(new, old | {"ground_truth": True})])) == "Oslo/NEW; Oslo/OLD"


def test_a_region_without_a_label_is_counted(read):
    blank = {"type": "labels", "value": {"start": 0, "end": 2, "labels": []}}
    with pytest.warns(InputWarning, match="the region at 0 has no label"):
        assert spans(read([task({"result": [blank]})])) == ""


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([TAGGED, TAGGED | {"ner_tags": ["O"]}], ":2: the record has 1 tags in 'ner_tags', but 2 tokens"),
        ([{"text": "to", "spans": [{"start": 0}]}], ":1: expected a span with a start, an end and a label"),
        ([{"text": "to", "spans": [[2, 0, "X"]]}], ":1: the span X from 2 to 0 does not fit"),
        ([task({"result": [region(3, 7, "Bodø")]})], ":1: the span LOC from 3 to 7 should be 'Bodø', but the text has"),
        ([{"body": "to", "spans": []}], ":1: expected a string 'text'"),
        ('{"text": "a", "spans": []}\n{"text": \n', ":2: this is not one whole JSON value"),
        ('[{"text": "a", "spans": []}\n', ":2: expected a comma, or the ]"),
    ],
)
def test_a_malformed_record_names_its_line(read, content, message):
    with pytest.raises(InputError, match=re.escape(f"f.jsonl{message}")):
        read(content, "f.jsonl")
