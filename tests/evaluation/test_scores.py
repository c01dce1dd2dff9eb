import pytest

from semicrf import Sentence, evaluate
from semicrf.evaluation import Score
from semicrf.spans import DiscontinuousSpan


def test_a_span_counts_only_if_its_ends_and_label_are_right():
    gold = [[(0, 2, "A"), (3, 4, "B")], [(0, 1, "A")]]
    result = evaluate(gold, [[(0, 2, "A"), (3, 4, "C")], [(0, 2, "A"), (2, 3, "A")]])
    assert (result.precision, result.recall, result.f1) == pytest.approx((1 / 4, 1 / 3, 2 / 7))
    assert {label: score.f1 for label, score in result.labels.items()} == {"A": 0.4, "B": 0, "C": 0}
    assert evaluate([], []).f1 == 0


@pytest.mark.parametrize(
    ("predicted", "message"), [([], "predicted sentences end after 0"), ([Sentence(["b"])], "different tokens")]
)
def test_sentences_that_do_not_line_up_are_refused(predicted, message):
    with pytest.raises(ValueError, match=message):
        evaluate([Sentence(["a"])], predicted)


def test_each_span_counts_under_its_own_length():
    result = evaluate([[(0, 1, "A"), (1, 3, "A"), (3, 10, "A")]], [[(0, 1, "A"), (1, 10, "A")]])
    assert result.lengths == {"1": Score(1, 1, 1), "2": Score(1, 0, 0), "6+": Score(1, 1, 0)}


def test_one_text_split_in_two_ways_is_compared_by_characters():
    gold = Sentence(["pro", "Nato", "New", "-", "York"], [(1, 2, "A"), (2, 5, "B")], "proNato New-York")
    result = evaluate([gold], [Sentence(["proNato", "New-York"], [(0, 1, "A"), (1, 2, "B")], gold.text)])
    assert result.labels == {"A": Score(1, 1, 0), "B": Score(1, 1, 1)}
    assert result.lengths["3"] == Score(1, 1, 1)


def test_a_discontinuous_span_is_right_only_with_its_gaps():
    broken = DiscontinuousSpan(0, 4, "A", gaps=((1, 3),))
    assert evaluate([[broken, (2, 4, "A")]], [[(0, 4, "A"), (2, 4, "A")]]).correct == 1
    assert evaluate([[broken]], [[broken]]).lengths == {"2": Score(1, 1, 1)}


def test_predictions_within_unknown_stretches_are_left_out():
    gold = Sentence(list("abcde"), [(0, 1, "A")], unknown=[(1, 2), (2, 4)])
    assert evaluate([gold], [[(0, 1, "A"), (1, 3, "A"), (3, 5, "A")]]).labels["A"] == Score(1, 2, 1)
