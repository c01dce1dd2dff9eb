import pytest

from semicrf import Sentence
from semicrf.errors import InputError
from semicrf.marking import Mark, mark_up
from semicrf.preparation import flatten, in_rows, splitter_for
from semicrf.spans import DiscontinuousSpan


def raw(text, *phrases):
    marks = [Mark(((text.index(phrase), text.index(phrase) + len(phrase)),), "X") for phrase in phrases]
    return mark_up(text, Sentence(text.split(), (), text).offsets, marks)[0]


@pytest.mark.parametrize(
    ("overlaps", "kept"),
    [("longest", [(0, 3, "A"), (4, 5, "D")]), ("shortest", [(1, 2, "B"), (2, 4, "C"), (4, 5, "D")])],
)
def test_overlaps_are_settled_by_length(overlaps, kept):
    sentence = Sentence(list("abcde"), [(0, 3, "A"), (1, 2, "B"), (2, 4, "C"), (4, 5, "D")])
    assert flatten([sentence], overlaps) == [Sentence(sentence.tokens, kept)]
    assert len(sentence.spans) == 4


def test_a_discontinuous_span_is_refused_or_taken_apart():
    sentence = Sentence(list("abc"), [DiscontinuousSpan(0, 3, "A", gaps=((1, 2),))])
    with pytest.raises(InputError, match=r"Sentence 0: the span 'a b c' \(A\) is discontinuous"):
        flatten([sentence])
    assert flatten([sentence], "longest") == [Sentence(sentence.tokens, [(0, 1, "A"), (2, 3, "A")])]


@pytest.mark.parametrize(
    ("sentence", "tokens"),
    [
        (raw("We met Ada, in Oslo.", "Ada", "Oslo"), "We met Ada , in Oslo ."),
        (raw("Ye, Z. (2018). Hybrid CRFs.", "Ye, Z.", "(2018).", "Hybrid CRFs."), "Ye, Z. (2018). Hybrid CRFs."),
        (raw("我在北京。", "北京"), "我 在 北 京 。"),
        (raw("the X-linked gene", "X"), "the X - linked gene"),
    ],
)
def test_raw_text_is_split_where_its_spans_end(sentence, tokens):
    assert splitter_for([sentence] * 3).split(sentence.text)[0] == tokens.split()


def test_a_raw_document_is_trained_on_as_the_sentences_of_one_document():
    document = raw("Dr. Ada left early. She saw Oslo.", "Ada", "Oslo")
    first, second = in_rows([document], splitter_for([document]))
    assert (first.fields(), second.fields()) == ({"X": ["Ada"]}, {"X": ["Oslo"]})
    assert (first.tokens[0], second.tokens[0]) == ("Dr", "She")
    assert first.document == second.document is not None


def test_a_long_row_is_cut_but_never_within_a_span():
    tokens = list(map(str, range(1000)))
    sentence = Sentence(tokens, [(90, 450, "X")], attributes={"a": tokens}, unknown=[(500, 900)])
    rows = in_rows([sentence], splitter_for([sentence]))
    assert len(rows) > 2
    assert [token for row in rows for token in row.attributes["a"]] == tokens
    assert [row.tokens[start:end] for row in rows for start, end, _ in row.spans] == [tokens[90:450]]
    assert [token for row in rows for start, end in row.unknown for token in row.tokens[start:end]] == tokens[500:900]
