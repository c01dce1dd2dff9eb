import itertools
import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from examples.capitalised_names import model
from semicrf import FeatureModel
from tests.lattice.enumeration import segmentations


def test_blue_heron_is_one_name():
    assert model.tag(["i", "went", "to", "Blue", "Heron"]).fields() == {"NAME": ["Blue Heron"]}
    assert model.tag("i went to Blue Heron.").fields() == {"NAME": ["Blue Heron"]}


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(["Blue", "I", "went", "7"]), st.integers(1, 15)), max_size=5))
def test_the_example_follows_the_rule_for_runs_of_any_length(runs):
    tokens = [word for word, count in runs for _ in range(count)]
    expected = []
    for capitalised, run in itertools.groupby(range(len(tokens)), lambda index: tokens[index][0].isupper()):
        places = list(run)
        expected += [(places[0], places[-1] + 1, 1)] if capitalised else [(place, place + 1, 0) for place in places]
    assert [tuple(span) for span in model.lattice(tokens).best()[0]] == expected


@pytest.mark.parametrize("max_length", [None, 2, 9, {"O": 1}])
@pytest.mark.parametrize("n", [0, 1, 4])
def test_any_function_agrees_with_enumeration(n, max_length):
    labels, weights = ["O", "A", "B"], {"f": 1.5, "never": -math.inf}

    def features(label, previous, start, end, tokens):
        value = random.Random(repr((label, previous, start, end))).gauss(0, 1)
        return {"f": value, "never": previous == label == "B", "unweighted": 3}

    def score(path):
        total, previous = 0.0, None
        for start, end, y in path:
            cap = max_length.get(labels[y]) if isinstance(max_length, dict) else max_length
            found = features(labels[y], previous, start, end, None)
            total += -math.inf if found["never"] or end - start > (cap or n) else 1.5 * found["f"]
            previous = labels[y]
        return total

    paths = {path: math.exp(score(path)) for path in segmentations(n, 3)}
    z, feature_model = sum(paths.values()), FeatureModel(features, weights, labels, max_length)
    assert feature_model.lattice(["x"] * n).log_partition() == pytest.approx([math.log(z)])
    best = [span for span in max(paths, key=paths.get) if span[2]]
    spans = feature_model.tag(["x"] * n).spans
    assert [(start, end, labels.index(label)) for start, end, label in spans] == best
    assert [s.probability for s in spans] == pytest.approx(
        [sum(p for path, p in paths.items() if s in path) / z for s in best]
    )


@pytest.mark.parametrize("returned", [["f"], {"f": "yes"}, {"f": math.nan}, None])
def test_a_function_that_returns_no_numbers_is_named(returned):
    with pytest.raises(ValueError, match=r"features\('O', None, 0, 1\) returned"):
        FeatureModel(lambda *_: returned, {"f": 1.0}, ["O"]).tag(["a"])


def test_a_job_past_the_limit_is_refused_before_it_starts():
    with pytest.raises(ValueError, match="lower max_length"):
        model.tag(["a"] * 10_000)
