import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import semicrf
from semicrf import Sentence
from semicrf.errors import InputError
from semicrf.formats import InputWarning
from semicrf.formats.conversion import Target, convert
from semicrf.schemes import Scheme
from semicrf.spans import DiscontinuousSpan

READABLE = [target for target in Target if target is not Target.HTML]
WITH_OFFSETS = ["jsonl", "json", "doccano", "prodigy", "label-studio", "brat", "xml"]
WORDS = ["Ada", "to", "007", "=1+1", "'=x", "😀", "北京", '"', '"a', ",", "#", "<b>", "&", "O", "-", "e-mail", "a;b"]


def round_trip(sentences, target, scheme=Scheme.BIO, **options):
    """As a user would read it back: with the format recognised."""
    with tempfile.TemporaryDirectory() as folder:
        convert(sentences, Target(target), scheme, path := Path(folder, f"out.{target}"))
        return semicrf.read(path, **options)


def marked(sentences):
    return [sorted(("".join(span.text.split()), span.label) for span in s.located(s.spans)) for s in sentences]


@st.composite
def flat_sentences(draw):
    words, labels = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3), st.sampled_from([None, "X", "Y-Z"])
    tokens, spans = ["Oslo"], [(0, 1, "X")]
    for run, label in draw(st.lists(st.tuples(words, labels), max_size=4)):
        spans += [(len(tokens), len(tokens) + len(run), label)] * bool(label)
        tokens += run
    return Sentence(tokens, spans)


@pytest.mark.parametrize("target", READABLE)
@settings(max_examples=40)
@given(sentences=st.lists(flat_sentences(), min_size=1, max_size=3))
def test_a_round_trip_keeps_every_span(target, sentences):
    options = {"offsets": "utf-16"} if target is Target.DOCCANO else {}
    assert marked(round_trip(sentences, target, **options)) == marked(sentences)


@pytest.mark.parametrize("scheme", ["iob1", "bio", "bioes", "bilou", "bmes"])
def test_every_scheme_reads_back(corpus, scheme):
    assert round_trip(corpus, "conll", Scheme(scheme)) == corpus


@pytest.mark.parametrize("target", WITH_OFFSETS)
def test_text_and_nested_spans_come_back_as_they_were(read, target):
    text = " 😀 The Bank of\r\nOslo\tis proNato <now>\n"
    marks = [[7, 20, "ORG"], [16, 20, "LOC"], [27, 31, "ORG"]]
    original = read([{"text": text, "spans": marks}], offsets="code-points")
    (again,) = round_trip(original, target)
    assert again.text == text
    assert [[span.start_char, span.end_char, span.label] for span in again.spans] == marks


@pytest.mark.parametrize("target", ["conll", "csv", "tsv", "tags", "jsonl"])
def test_documents_attributes_and_unknown_labels_come_back(read, target):
    original = read("-DOCSTART- -X- O\n\na DT B-X\nb NN ?\n\nc DT O\n\n-DOCSTART- -X- O\n\nd NN O\n", attributes="all")
    first, second, third = round_trip(original, target, attributes="all")
    assert (list(first.attributes.values()), first.unknown) == ([["DT", "NN"]], [(1, 2)])
    assert first.document == second.document != third.document


BROKEN = Sentence(["lung", "and", "skin", "cancer"], [DiscontinuousSpan(0, 4, "D", gaps=((1, 3),))])
CROSSING = Sentence(["a", "b", "c"], [(0, 2, "X"), (1, 3, "Y")])
NEIGHBOURS = Sentence(["a", "b"], [(0, 1, "X"), (1, 2, "X")])


@pytest.mark.parametrize("target", ["jsonl", "brat"])
def test_discontinuous_spans_come_back(target):
    assert round_trip([BROKEN], target) == [BROKEN]


@pytest.mark.parametrize(
    ("sentence", "target", "scheme", "message"),
    [
        (BROKEN, "doccano", "bio", "is discontinuous, which doccano cannot hold"),
        (BROKEN, "conll", "bio", "is discontinuous"),
        (CROSSING, "csv", "bio", r"'b c' \(Y\) overlaps 'a b' \(X\)"),
        (CROSSING, "xml", "bio", "which XML cannot hold"),
        (NEIGHBOURS, "conll", "io", "would not read back the same from conll with the scheme io"),
        (Sentence(["a"], [(0, 1, "first name")]), "brat", "bio", "has a space in its label"),
        (Sentence(["\x01"], [(0, 1, "X")]), "xml", "bio", "would not be valid as xml"),
    ],
)
def test_a_conversion_that_would_lose_a_span_is_refused(sentence, target, scheme, message):
    with pytest.raises(InputError, match=message):
        round_trip([sentence], target, Scheme(scheme))


def test_a_format_without_unknown_labels_says_so(read):
    with pytest.warns(InputWarning, match="doccano cannot mark labels as unknown"):
        round_trip(read("a B-X\nb ?\n"), "doccano")


def test_each_tool_gets_offsets_in_its_own_unit(tmp_path):
    def written(target):
        convert([Sentence(["😀", "Ada"], [(1, 2, "PER")])], target, Scheme.BIO, tmp_path / target)
        return json.loads((tmp_path / target).read_text("utf-8"))

    assert written(Target.DOCCANO) == {"text": "😀 Ada", "label": [[3, 6, "PER"]]}
    assert written(Target.PRODIGY)["spans"] == [
        {"start": 2, "end": 5, "text": "Ada", "label": "PER", "token_start": 1, "token_end": 1}
    ]
    (region,) = written(Target.LABEL_STUDIO)[0]["annotations"][0]["result"]
    assert region["value"] == {"start": 2, "end": 5, "text": "Ada", "labels": ["PER"]}


def test_xml_keeps_a_label_that_holds_a_tab_or_a_quote(tmp_path):
    sentence = Sentence(["a", "b"], [(0, 1, 'first\t"name"')])
    sentence.spans = sentence.located(sentence.spans)
    convert([sentence], Target.XML, Scheme.BIO, tmp_path / "out.xml")
    assert semicrf.read(tmp_path / "out.xml")[0].spans == sentence.spans
