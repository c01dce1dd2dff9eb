"""Whatever a file holds, it gives sentences or an error that names it."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import semicrf
from semicrf.errors import InputError
from semicrf.formats import ReadOptions
from semicrf.formats.inputs import stream_inputs
from semicrf.formats.writers import as_jsonl

pytestmark = pytest.mark.filterwarnings("ignore::semicrf.findings.InputWarning")

SAMPLES = [path.read_bytes() for path in sorted((Path(__file__).parent / "inputs").iterdir())]
CELLS = ["\n", "\n", "\r", " ", "\t", "#", "O", "B-X", "I", "?", "_", "1", "2", "a", "token", "tag", "\ufeff", "²"]
PIECES = {
    "f.conll": [*CELLS, "-DOCSTART-", "=", "-X-", "# newdoc", "sentence", "1\ta\t_\t_\t_\t_\t0\t_\t_\t", "NER=B-X"],
    "f.csv": [*CELLS, ",", ",", ";", '"', "text", "label", "sentence", "doc", "[", "]", "'", '"[[0,1,""X""]]"', "sep="],
    "f.xml": ["<d>", "</d>", "<s>", "</s>", "<a>x</a>", "<a/>", " ", "\n", "y", "&amp;", '<span label="O">x</span>'],
    "f.ann": ["T1\t", "X ", "0 ", "2", "3", "99", ";", "\t", "\n", "Ada", "R1\t", " ", "T2\tX 0 3\tAda\n"],
}
KEYS = (
    "text tokens spans label labels ner_tags start end start_char end_char data annotations result value type answer "
    "gaps unknown attributes document entities taxonomy"
)
VALUES = st.recursive(
    st.sampled_from(
        [None, True, -1, 0, 1, 2, 1.5, "", " ", "a b", "😀\r\nb", "O", "B-X", "labels", "accept", "\ud83d"]
    ),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
    max_leaves=10,
)
SPAN = {"start": 0, "end": 1, "label": "X"}
RECORDS = [
    {"text": "😀 b", "label": [[0, 2, "X"]]},
    {"text": "a b", "tokens": [{"text": "a"}, {"text": "b"}], "spans": [SPAN | {"text": "a"}], "answer": "accept"},
    {"tokens": ["a", "b"], "ner_tags": ["B-X", "O"], "attributes": {"pos": ["N", "N"]}, "document": 1},
    {"text": "a b", "tokens": ["a", "b"], "spans": [SPAN | {"start_char": 0, "gaps": []}], "unknown": [[1, 2]]},
    {"data": {"text": "a"}, "annotations": [{"result": [{"value": SPAN | {"labels": ["X"], "text": "a"}}]}]},
]


def check(content, name, **options):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "f.txt").write_text("Ada Marsh")
        (path := Path(folder, name)).write_bytes(content)
        for job in (lambda: semicrf.read(path, **options), lambda: list(stream_inputs(path, ReadOptions(**options)))):
            try:
                sentences, message = [each for each in job() if not isinstance(each, str)], str(path)
            except InputError as error:
                sentences, message = [], str(error)
            assert message.startswith(str(path))
            assert all(0 <= span.start < span.end <= len(s) and span.label for s in sentences for span in s.spans)
            assert len([json.loads(line) for line in as_jsonl(sentences)]) == len(sentences)


OPTIONS = st.sampled_from(
    [{}, {}, {}, {"attributes": "all"}, {"tag_column": 2}, {"text_column": "text"}, {"tag_names": "O,B-X"}]
)


@pytest.mark.parametrize("name", PIECES)
@settings(max_examples=300)
@given(data=st.data(), options=OPTIONS)
def test_any_text(name, data, options):
    text = "".join(data.draw(st.lists(st.sampled_from(PIECES[name]), max_size=30)))
    check((f"<r>{text}</r>" if name == "f.xml" else text).encode(), name, **options)


def mutated(value, data):
    """With one value, at any depth, replaced or added."""
    if not (value and isinstance(value, dict | list)) or data.draw(st.integers(0, 7)) == 0:
        return data.draw(VALUES)
    if isinstance(value, dict):
        key = data.draw(st.sampled_from([*value, *value]) | st.sampled_from(KEYS.split()))
        return value | {key: mutated(value.get(key), data)}
    at = data.draw(st.integers(0, len(value) - 1))
    return [*value[:at], mutated(value[at], data), *value[at + 1 :]]


@settings(max_examples=600)
@given(st.sampled_from(RECORDS), st.data(), OPTIONS)
def test_any_record(record, data, options):
    check(json.dumps(mutated(mutated(record, data), data)).encode(), "f.jsonl", **options)


@settings(max_examples=300)
@given(st.sampled_from(SAMPLES), st.integers(0, 200), st.integers(0, 20), st.binary(max_size=3))
def test_any_damage_to_a_real_file(sample, at, cut, put):
    check(sample[:at] + put + sample[at + cut :], "data")
