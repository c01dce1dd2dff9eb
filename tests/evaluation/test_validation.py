import pytest

from semicrf import Sentence
from semicrf.errors import InputError
from semicrf.evaluation import Score, cross_validate
from semicrf.evaluation.validation import folds

SENTENCES = [Sentence([str(n)], [(0, 1, "X")], document=n // 4 if n < 24 else None) for n in range(36)]


def test_each_sentence_is_held_out_once_and_with_its_whole_document():
    parts = list(folds(SENTENCES, 3))
    assert sorted(int(s.tokens[0]) for _, held_out in parts for s in held_out) == list(range(36))
    for train, held_out in parts:
        assert len(train) + len(held_out) == 36
        assert 8 <= len(held_out) <= 16
        assert {s.document for s in train} & {s.document for s in held_out} <= {None}
    assert parts == list(folds(SENTENCES, 3)) != list(folds(SENTENCES, 3, seed=1))


def test_there_must_be_a_document_for_each_fold():
    with pytest.raises(InputError, match=r"Cannot make 3 folds.*the data has 2"):
        folds(SENTENCES[:8], 3)


def test_a_system_that_only_remembers_finds_nothing():
    def remember(train, held_out):
        return [s if s in train else s.with_spans([]) for s in held_out]

    analysis = cross_validate(SENTENCES, 3, remember)
    assert (analysis.folds, analysis.phrases["unseen"]) == ([0, 0, 0], Score(36, 0, 0))
