import pytest

from semicrf import Sentence, evaluate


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
