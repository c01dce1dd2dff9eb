import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semicrf import Sentence, Tagger
from semicrf.tagging.batch import Batch
from semicrf.tagging.decoding import Decoding
from tests.helpers import details
from tests.lattice.enumeration import Case


def test_raw_text_offsets_index_the_callers_string(tagger):
    text = "🍳 Add  2 cups of plain\n flour.\r\n\r\n3 eggs, beaten"
    sentence = tagger.tag(text)
    assert sentence.text is text
    assert sentence.fields()["FOOD"] == ["plain\n flour", "eggs"]
    for span in sentence.spans:
        assert span.text == text[span.start_char : span.end_char]
        assert span.text.split() == sentence.tokens[span.start : span.end]


@given(st.lists(st.text() | st.lists(st.text() | st.sampled_from(["2", "cups", "Salt", "salt"])), max_size=5))
def test_any_inputs_give_what_each_gives_alone(tagger, inputs):
    for given_input, sentence in zip(inputs, tagger.tag_many(inputs), strict=True):
        assert isinstance(given_input, str) or sentence.tokens == given_input
        assert details(sentence) == details(tagger.tag(given_input))
        for span in sentence.spans:
            assert sentence.text[span.start_char : span.end_char] == span.text
            assert 0 <= span.probability <= 1


@pytest.mark.parametrize("bonus", [0, 40])
def test_probabilities_are_marginals_at_the_temperature_whatever_the_bonus(tagger, bonus):
    tokens, labels = ["3", "odd", "things", "sliced"], tagger.model.labels
    (parts,) = tagger.model.lattices(Batch.of([Sentence(tokens)]))
    scores = {
        "scores": parts.span[None],
        "token_scores": parts.token[None],
        "length_scores": parts.length,
        "transitions": parts.transitions[0, 0],
        "start_scores": parts.start,
        "end_scores": parts.end,
    }
    case = Case(
        len(labels), lengths=[4], **{name: part[..., : len(labels)].astype(float) / 3 for name, part in scores.items()}
    )
    spans = Tagger(tagger.model, {"hscrf": Decoding(bonus, 3.0)}, tagger.splitter).tag(tokens).spans
    assert len(spans) == 4 if bonus else 0 < len(spans) < 4
    expected = [case.span_probability(0, (start, end, labels.index(label))) for start, end, label in spans]
    assert [span.probability for span in spans] == pytest.approx(expected, rel=1e-9)


def test_an_endless_stream_is_tagged_lazily_even_within_one_document(tagger):
    for item in (["2", "eggs"], Sentence(["2", "eggs"], document="endless")):
        assert next(tagger.tag_many(itertools.repeat(item))).fields() == {"AMOUNT": ["2"], "FOOD": ["eggs"]}


def test_threads_change_nothing(tagger, corpus):
    inputs = [sentence.tokens for sentence in corpus] * 40

    def tag(threads):
        return [[(*span, span.probability) for span in s.spans] for s in tagger.tag_many(inputs, threads=threads)]

    with ThreadPoolExecutor(3) as callers:
        one, *others = callers.map(tag, [1, 2, 3])
    assert others == [one, one]
    assert one[-100:] == one[:100]


def test_a_sentence_is_copied_with_its_other_fields(tagger):
    given_sentence = Sentence(["2", "eggs"], [(0, 2, "OLD")], text="2   eggs", meta={"id": 7})
    tagged = tagger.tag(given_sentence, probabilities=False)
    assert (tagged.meta, details(tagged)[1]) == ({"id": 7}, (1, 2, "FOOD", "eggs", 4, 8, None))
    assert given_sentence.fields() == {"OLD": ["2   eggs"]}


def test_arrays_and_tuples_are_token_lists(tagger):
    assert tagger.tag(np.array(["2", "eggs"])) == tagger.tag(("2", "eggs")) == tagger.tag("2 eggs")


def test_a_wrong_kind_of_input_is_explained(tagger):
    with pytest.raises(ValueError, match="use tag_many"):
        tagger.tag([["a"], ["b"]])
    with pytest.raises(ValueError, match="use tag"):
        tagger.tag_many("one text")
    with pytest.raises(ValueError, match="not nan"):
        list(tagger.tag_many(["a", float("nan")]))


def test_unsure_spans_and_inputs_can_be_picked_out(tagger, corpus):
    odd = ["lorem", "ipsum", "3", "dolor", "sit"]
    least, *others = sorted(tagger.tag("2 cups lorem ipsum").spans, key=lambda span: span.probability)
    assert tagger.tag("2 cups lorem ipsum", min_probability=others[0].probability).spans == sorted(others)
    assert least in tagger.tag("2 cups lorem ipsum", min_probability=least.probability).spans
    first, second = tagger.tag_many([*corpus[:30], odd, ""], least_sure=2)
    assert first.tokens == odd
    assert first.probability < second.probability


def test_given_spans_get_their_marginals(tagger):
    tagged = tagger.tag("lorem ipsum 3 dolor", alternatives=0.01)
    wanted = [*tagged.spans, *tagged.alternatives]
    empty, rated = tagger.rate_many([Sentence([]), Sentence(tagged.tokens, [*map(tuple, wanted), (0, 1, "NEW")])])
    assert [span.probability for span in rated.spans] == pytest.approx([*(span.probability for span in wanted), 0])
    assert not empty.spans
