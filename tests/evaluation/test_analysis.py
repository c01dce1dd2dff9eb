import random
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semicrf
from semicrf import Sentence
from semicrf.evaluation import Score, analyse


def sentence(*spans):
    return Sentence(list("abcdefghij"), spans)


def system(right):
    """Sentences with one span each, whose label is right or wrong."""
    return [sentence((0, 1, "X" if each else "Y")) for each in right]


def test_each_kind_of_error():
    gold = sentence((0, 2, "X"), (2, 3, "X"), (4, 5, "X"), (8, 9, "X"))
    found = sentence((0, 1, "X"), (2, 3, "Y"), (6, 7, "X"), (8, 9, "X"))
    mistakes = analyse([gold], [found]).mistakes
    assert [(kind, (right or wrong)[0]) for kind, _, right, wrong in mistakes] == [
        ("boundary", 0),
        ("label", 2),
        ("missed", 4),
        ("spurious", 6),
    ]


SPANS = st.sets(
    st.builds(lambda at, size, y: (at, at + size, y), st.integers(0, 6), st.integers(1, 4), st.sampled_from("XY"))
)


@given(SPANS, SPANS)
def test_each_wrong_span_is_in_one_mistake(gold, found):
    mistakes = analyse([sentence(*gold)], [sentence(*found)]).mistakes
    assert sorted(mistake.gold[:3] for mistake in mistakes if mistake.gold) == sorted(gold - found)
    assert sorted(mistake.predicted[:3] for mistake in mistakes if mistake.predicted) == sorted(found - gold)


def test_a_phrase_is_seen_if_training_has_it_as_a_span():
    train = [Sentence(["ab", "c"], [(0, 1, "Y")])]
    analysis = analyse([sentence((0, 2, "X"), (2, 3, "X"))], [sentence((0, 2, "X"))], train=train)
    assert analysis.phrases == {"seen": Score(1, 1, 1), "unseen": Score(1, 0, 0)}


def test_the_interval_is_that_of_drawing_the_sentences():
    generator = random.Random(0)
    pairs = [
        [sentence(*((at, at + 1, "X") for at in range(5) if generator.random() < 0.6)) for _ in "gp"] for _ in range(60)
    ]
    drawn = [semicrf.evaluate(*zip(*generator.choices(pairs, k=60), strict=True)).f1 for _ in range(1000)]
    interval = analyse(*zip(*pairs, strict=True)).interval
    assert interval == pytest.approx(np.percentile(drawn, [2.5, 97.5]).tolist(), abs=0.012)


def test_one_long_document_still_has_an_interval():
    gold = Sentence(["a"] * 2000, [(at, at + 1, "X") for at in range(0, 2000, 10)])
    low, high = analyse([gold], [gold.with_spans(gold.spans[:100])]).interval
    assert low < 0.6 < 0.7 < high


def test_the_paired_test_is_the_sign_test_where_each_sentence_has_one_span():
    ours, theirs = [True] * 12 + [False] * 4 + [True] * 30, [False] * 12 + [True] * 34
    comparison = analyse(system([True] * 46), system(ours), against=system(theirs)).comparison
    assert comparison.difference == pytest.approx(8 / 46)
    assert comparison.p_value == pytest.approx(2 * sum(comb(16, wins) for wins in range(5)) / 2**16, abs=0.01)
    assert analyse(system(ours), system(theirs), against=system(theirs)).comparison.p_value == 1
