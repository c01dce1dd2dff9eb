import pytest

from semicrf import Sentence, Span
from semicrf.evaluation import analyse
from semicrf.evaluation.report import report_page

GOLD = [Sentence(list("abcdef"), [(0, 1, "X"), (1, 2, "X"), (3, 4, "X"), (4, 5, "X")], unknown=[(5, 6)])]


def predicted(*probabilities):
    return [Sentence(list("abcdef"), [Span(at, at + 1, "X", probability=p) for at, p in enumerate(probabilities) if p])]


def test_the_error_is_the_gap_in_each_bin_weighted_by_its_spans():
    analysis = analyse(GOLD, predicted(1.0, 0.92, 0.92, 0.3, 0, 0.5))
    assert analysis.to_dict()["calibration_error"] == pytest.approx((3 * (2.84 / 3 - 2 / 3) + 0.7) / 4)
    assert analysis.calibration.curve(4) == [(1 / 4, 1), (2 / 4, 2 / 3), (3 / 4, 3 / 4)]
    assert "".join(report_page(analysis, "title")).count("<svg") == 3


def test_spans_of_a_text_split_in_another_way_are_judged_by_their_characters():
    gold = Sentence(["a", "-", "b", "c"], [(3, 4, "X")], "a-b c")
    found = Sentence(["a-b", "c"], [Span(1, 2, "X", probability=0.75)], gold.text)
    assert analyse([gold], [found]).calibration.error == 0.25


def test_without_probabilities_there_is_none():
    assert "calibration_error" not in analyse(GOLD, GOLD).to_dict()
    assert analyse(GOLD, predicted()).calibration is None
