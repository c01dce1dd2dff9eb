import pytest

import semicrf
from semicrf.errors import InputError
from semicrf.formats import InputWarning
from tests.helpers import spans

UNITS = {
    "code points": len,
    "UTF-16": lambda text: len(text.encode("utf-16-le")) // 2,
    "graphemes": lambda text: len(text.replace("👩‍🔬", "x").replace("🇳🇴", "x")),
    "line ends as one": lambda text: len(text.replace("\r\n", "\n").encode("utf-16-le")) // 2,
}
TEXT = "😀 👩‍🔬 Ada Marsh\r\nflew 🇳🇴\r\nto Oslo today"


@pytest.mark.parametrize("quoted", [False, True])
@pytest.mark.parametrize("unit", UNITS)
def test_offsets_are_right_after_emoji_and_line_ends(read, unit, quoted):
    def span(text):
        start = UNITS[unit](TEXT[: TEXT.index(text)])
        return {"start": start, "end": start + len(text), "label": "X"} | ({"text": text} if quoted else {})

    (sentence,) = read([{"text": TEXT, "spans": [span("Ada Marsh"), span("Oslo")]}])
    assert [TEXT[span.start_char : span.end_char] for span in sentence.spans] == ["Ada Marsh", "Oslo"]


def test_where_nothing_shows_the_unit_that_is_said_and_can_be_chosen(read):
    records = [{"text": "😀北京大学", "label": [[2, 4, "X"]]}]
    with pytest.warns(InputWarning, match="taken as utf-16; --offsets chooses"):
        assert spans(read(records)) == "北京/X"
    assert spans(read(records, offsets="code-points")) == "京大/X"


def test_a_span_inside_a_token_splits_it_but_gives_the_tagger_no_hint(read):
    (sentence,) = read([{"text": "a proNato rally", "spans": [[5, 9, "ORG"]]}])
    assert (sentence.tokens, spans([sentence])) == (["a", "pro", "Nato", "rally"], "Nato/ORG")
    assert (sentence.unlabelled().tokens, sentence.unlabelled().text) == ([], "a proNato rally")


def test_nested_and_overlapping_spans_are_read_as_they_are(read):
    marks = [[0, 12, "ORG"], [8, 12, "LOC"], [8, 12, "GPE"], [5, 17, "X"]]
    assert spans(read([{"text": "Bank of Oslo fell", "label": marks}])) == (
        "Bank of Oslo/ORG; of Oslo fell/X; Oslo/GPE; Oslo/LOC"
    )


def test_a_span_of_white_space_is_counted(read):
    with pytest.warns(InputWarning, match="spans that hold no text, left out: 1"):
        assert spans(read([{"text": "a  b", "label": [[1, 3, "X"], [1, 4, "Y"]]}])) == "b/Y"


def test_brat_keeps_discontinuous_spans_and_passes_over_other_annotations(write, tmp_path):
    write("lung and\r\nskin cancer\r\n", "d/a.txt")
    write(
        "T1\tDisease 0 4;15 21\tlung cancer\nT2\tDisease 10 21\tskin cancer\nR1\tSame Arg1:T1 Arg2:T2\n"
        "A1\tNegated T1\n#1\tAnnotatorNotes T1\tsure\n*\tEquiv T1 T2\n",
        "d/a.ann",
    )
    write("[entities]\nDisease\n", "d/annotation.conf")
    (document,) = semicrf.read(tmp_path / "d")
    assert (spans([document]), document.spans[0].gaps) == ("lung cancer/Disease; skin cancer/Disease", ((1, 3),))
    assert document.place(document.spans[1], "").endswith("a.ann:2")
    assert semicrf.read(tmp_path / "d" / "a.ann") == semicrf.read(tmp_path / "d" / "a.txt") == [document]


def test_brat_says_what_it_leaves_out(write, tmp_path, caplog):
    for name, content in {"a.txt": "Ada", "a.ann": "T1\tPER 0 3\tAda", "b.txt": "Bo", "c.conll": "x O"}.items():
        write(content, f"d/{name}")
    with pytest.warns(InputWarning, match="b.txt:1: there is no .ann file"):
        assert len(semicrf.read(tmp_path / "d")) == 1
    assert "c.conll: passed over" in caplog.text


@pytest.mark.parametrize(
    ("line", "message"), [("T2\tPER 0 3\tBob", "should be 'Bob'"), ("T2\tPER 0\tAda", "expected an annotation")]
)
def test_a_wrong_brat_annotation_names_its_line(write, line, message):
    write("Ada", "a.txt")
    with pytest.raises(InputError, match=f"a.ann:2: .*{message}"):
        semicrf.read(write(f"T1\tPER 0 3\tAda\n{line}\n", "a.ann"))
