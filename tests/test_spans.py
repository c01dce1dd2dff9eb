import dataclasses
import pickle

import pytest

from semicrf import Sentence, Span
from semicrf.spans import spans_from_columns


def test_a_span_made_in_bulk_is_a_frozen_span_like_any_other():
    (span,) = spans_from_columns([1], [3], ["A"], ["b c"], [2], [5], [0.5])
    assert type(span) is Span
    assert {span} == {Span(1, 3, "A")}
    assert tuple(span) == (1, 3, "A")
    assert dataclasses.astuple(pickle.loads(pickle.dumps(span))) == (1, 3, "A", "b c", 2, 5, 0.5)
    with pytest.raises(dataclasses.FrozenInstanceError):
        span.start = 0


def test_fields_keep_every_value_with_the_texts_own_spacing():
    sentence = Sentence(["a", "b", ",", "c"], [(0, 2, "X"), (3, 4, "X")], text=" a  b, c")
    assert sentence.fields() == {"X": ["a  b", "c"]}


def test_a_string_is_not_taken_for_its_characters():
    with pytest.raises(ValueError, match="list of tokens"):
        Sentence("a b")
