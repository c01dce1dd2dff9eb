import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import semicrf
from semicrf.errors import InputError
from semicrf.formats import lines
from tests.helpers import spans

INPUTS = Path(__file__).parent / "inputs"
CASES = json.loads((INPUTS / "expected.json").read_text("utf-8"))


@pytest.mark.filterwarnings("ignore:.*the answer is reject")
@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "spans" in case])
def test_files_as_people_have_them(name):
    found = [(span.text.split(), span.label) for sentence in semicrf.read(INPUTS / name) for span in sentence.spans]
    assert found == [(text.split(), label) for text, label in CASES[name]["spans"]]


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "message_names" in case])
def test_a_broken_file_says_why(name):
    with pytest.raises(InputError, match=CASES[name]["message_names"]):
        semicrf.read(INPUTS / name)


@pytest.mark.parametrize(
    "name", ["iob1.conll", "spreadsheet.csv", "titled-semicolon.csv", "doccano.jsonl", "inline.xml"]
)
def test_a_format_is_recognised_without_its_name_and_within_gzip(read, name):
    content = (INPUTS / name).read_bytes()
    assert read(content, "data") == read(gzip.compress(content), f"{name}.gz") == semicrf.read(INPUTS / name)


def test_several_files_and_a_folder_are_read_in_order(write, tmp_path):
    files = [write("a B-X\n", "d/2.conll"), write([{"text": "b", "label": [[0, 1, "X"]]}], "d/10.jsonl")]
    write("Not data.", "d/README.md")
    write(b"\0", "d/.DS_Store")
    assert spans(semicrf.read(files)) == spans(semicrf.read(tmp_path / "d")) == "a/X; b/X"


def test_standard_input_may_be_gzip():
    code = "import semicrf; print(semicrf.read('-')[0].source)"
    result = subprocess.run([sys.executable, "-c", code], input=gzip.compress(b"\na B-X\n"), capture_output=True)
    assert result.stdout.strip() == b"<stdin>:2"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(read, encoding):
    content = "Køge B-LOC\n".encode(encoding)
    assert spans(read(content, encoding=encoding)) == "Køge/LOC"
    with pytest.raises(InputError, match=r"f.conll:1: this is not UTF-8 text. Name its encoding with --encoding"):
        read(content)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (gzip.compress(b"a O\n" * 99)[:-9], {}, "cannot be read"),
        (b"PK\3\4", {}, "zip archive or a workbook"),
        ("a O", {"encoding": "rot13"}, "There is no encoding 'rot13'"),
        ("a O", {"format": "yaml"}, "There is no format 'yaml'"),
        ("a O", {"format": "text"}, "has no labels"),
        ('{"text": "a", "spans": []}', {"attributes": "pos"}, "f.conll:1: expected the attributes pos"),
    ],
)
def test_what_cannot_be_read_says_why(read, content, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(content, **options)


def test_a_missing_file_says_so(tmp_path):
    with pytest.raises(InputError, match="none: cannot be read: No such file"):
        semicrf.read(tmp_path / "none")


@pytest.mark.parametrize(
    ("start", "piece", "message"),
    [
        ("a O\n", "x" * 1000, ":2: the line is over the limit"),
        ('{"text": "', "x" * 1000, ":1: the record is over the limit"),
        ('<?xml version="1.0"?><a><b>', "x" * 1000, ":1: the record is over the limit"),
        ('<?xml version="1.0"?><a><b c="', "x" * 1000, ":1: a tag or a comment is over the limit"),
        ('{"text": "a", "x": ', "[", ":1: the record is nested over the limit"),
        ('<?xml version="1.0"?>', "<a>", ":1: the elements are nested over the limit"),
        ("", "a ", ":1: the lines have 60,000 columns"),
    ],
    ids=["line", "json", "xml", "tag", "deep json", "deep xml", "columns"],
)
def test_input_past_a_limit_is_refused(read, start, piece, message):
    with pytest.raises(InputError, match=message):
        read(start + piece * (lines.LONGEST_LINE // 1000 + 10_000))


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("conll2003/eng.testb", (3453, 46435, 5648)),
        ("conll2000/test.txt", (2012, 47377, 23852)),
        ("conll2002-es/esp.testb", (1517, 51533, 3559)),
        ("wnut17/emerging.test.annotated", (1287, 23394, 1079)),
        ("ncbi-disease/test.tsv", (940, 24497, 960)),
        ("references/test.conll", (1460, 31498, 8485)),
        ("chinese-words/test.conll", (500, 19206, 12012)),
        ("references/core.xml", (1514, 34778, 8856)),
        ("addresses/test.xml", (146, 1094, 890)),
        ("formats/en_pud-ud-test.iob2", (1000, 21176, 1075)),
        ("formats/zh_gsdsimp-ud-dev.conllu", (500, 12663, 0)),
        ("formats/btc-h.conll", (2001, 29480, 3368)),
    ],
)
@pytest.mark.filterwarnings("ignore:.*esp.testb.*ill-formed")
def test_public_corpora_have_their_counts(data, name, counts):
    sentences = semicrf.read(data / name)
    assert (len(sentences), sum(map(len, sentences)), sum(len(s.spans) for s in sentences)) == counts


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("prodigy-fashion.jsonl", (500, 238)),
        ("label-studio-completions.json", (261, 663)),
        ("label-studio-annotations.json", (2, 13)),
        ("brat", (20, 226)),
    ],
)
def test_real_exports_have_their_counts(data, name, counts):
    sentences = semicrf.read(data / "formats" / name)
    assert (len(sentences), sum(len(s.spans) for s in sentences)) == counts
