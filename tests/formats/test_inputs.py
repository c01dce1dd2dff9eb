import json

import pytest

from semicrf.errors import InputError
from semicrf.formats import ReadOptions
from semicrf.formats.inputs import stream_inputs


@pytest.fixture
def inputs(write):
    return lambda content, name="f", **options: list(stream_inputs(write(content, name), ReadOptions(**options)))


@pytest.mark.parametrize(
    "text",
    [
        "Contact us by phone, e-mail\n",
        "first this, u-turn\nthen that, i-beam\n",
        "text, label\nand so on, and on\n",
        'He said\t"yes, yes,"\n',
        "<b>Ada</b> left\n",
        "[1] Ye, Z. (2018)\n",
        "{braces} are text\n",
    ],
)
def test_text_that_looks_a_little_like_data_is_text(inputs, text):
    assert inputs(text) == text.splitlines()


@pytest.mark.parametrize("text", ["to,O\nOslo,B-LOC\n", "token,pos\nto,TO\nOslo,NNP\n", "to O\nOslo B-LOC\n"])
def test_a_token_in_each_row_is_recognised(inputs, text):
    assert [sentence.tokens for sentence in inputs(text)] == [["to", "Oslo"]]


def test_every_other_column_is_there_for_a_model_that_needs_it(inputs):
    assert inputs("to TO\nOslo NNP\n", "f.conll")[0].attributes == {"2": ["TO", "NNP"]}


def test_each_record_is_one_input_whatever_its_other_fields(inputs):
    records = [{"body": None, "parts": [{"a": 1}, {"a": 2}]}, {"id": 2}, {"body": 7}, {"body": "a", "tokens": ["b"]}]
    found = inputs(records, text_column="body")
    assert [(s.text, s.tokens, s.meta) for s in found] == list(zip(["", "", "7", "a"], [[]] * 4, records, strict=True))


def test_beside_a_text_only_tokens_are_tokens(inputs):
    record = {"text": "a b", "words": ["key"], "data": ["x"]}
    assert [(s.text, s.tokens, s.meta) for s in inputs([record])] == [("a b", [], record)]


@pytest.mark.parametrize(("content", "name"), [("id,body\n1,a\n", "f.csv"), (json.dumps({"body": "a"}), "f.jsonl")])
@pytest.mark.parametrize("column", [None, "bdoy"])
def test_a_missing_text_column_lists_the_columns(inputs, content, name, column):
    with pytest.raises(InputError, match=r"are (id, )?body"):
        inputs(content, name, text_column=column)


@pytest.mark.parametrize("text", ["body\na; b\nc; d\n", 'Notes, May\n\nid;body\n1;"a; b"\n2;"c; d"\n'])
def test_the_heading_of_the_text_shows_the_delimiter(inputs, text):
    assert [sentence.text for sentence in inputs(text, text_column="body")] == ["a; b", "c; d"]


def test_in_a_folder_each_file_of_text_is_one_input(write, tmp_path):
    write("One.\nTwo.\n", "d/a.txt")
    (document,) = stream_inputs(tmp_path / "d", ReadOptions())
    assert (document.text, document.meta) == ("One.\nTwo.\n", {"file": str(tmp_path / "d" / "a.txt")})


def test_inputs_come_before_the_end_of_the_file_is_read(write):
    stream = stream_inputs(write(b"to O\nOslo B-LOC\n\n" * 50_000 + b"\xff"), ReadOptions())
    assert next(stream).tokens == ["to", "Oslo"]
    with pytest.raises(InputError, match="f:150001: this is not UTF-8"):
        list(stream)
