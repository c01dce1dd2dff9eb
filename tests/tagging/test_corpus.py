import re

import pytest

import semicrf
from semicrf import Sentence
from semicrf.spans import Source

GOOD = [Sentence(["a", "b"], [(0, 1, "X")])]


@pytest.mark.parametrize(
    ("train", "dev", "message"),
    [
        ([], None, "training data is empty"),
        ([Sentence([])], None, "training data is empty"),
        (GOOD, [], "dev data is empty"),
        ([Sentence(["a"])], None, "no labelled span"),
        ([["a"]], None, "must be Sentences"),
        (
            [*GOOD, Sentence(["a"], [(0, 2, "X")])],
            None,
            "Sentence 1 of the training data: the span (0, 2, 'X') is empty or not",
        ),
        ([Sentence(["a", "b"], [(0, 2, "X"), (1, 2, "Y")])], None, "'b' (Y) overlaps 'a b' (X)"),
        ([Sentence(["a"], [(0, 1, "O")])], None, "other than O"),
        (
            GOOD,
            [Sentence(["a"], [(0, 1, "Y")], source=Source("dev", 4))],
            "dev:4: the span (0, 1, 'Y') has a label that the training",
        ),
        ([Sentence(["a"], [(0, 1, str(label))]) for label in range(1001)], None, "over the limit of 1,000"),
    ],
)
def test_unusable_data_names_its_cause(train, dev, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        semicrf.train(train, dev)
