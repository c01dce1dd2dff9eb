import itertools
import math
import random

import numpy as np
import pycrfsuite
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize

from examples.capitalised_names import model
from semicrf import FeatureModel, Sentence
from semicrf.schemes import to_tags
from tests.helpers import details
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


def by_word(label, previous, start, end, tokens):
    return {f"{label} {' '.join(tokens[start:end])}": 1.0, f"{previous} {label}": 1.0, f"{label} size": end - start}


DATA = [
    Sentence(["a", "b", "c"], [(0, 2, "A")]),
    Sentence([]),
    Sentence(["b"], [(0, 1, "B")]),
    Sentence(["c", "a", "b", "b"], [(1, 3, "A")], unknown=[(3, 4)]),
]


@pytest.mark.parametrize("uses_previous", [True, False])
@pytest.mark.parametrize("data", [DATA[:3], DATA])
def test_the_objective_is_the_posterior_and_its_gradient_is_right(data, uses_previous):
    learner = FeatureModel(by_word, labels=["A", "O", "B"], max_length={"O": 1, "B": 2}, uses_previous=uses_previous)
    objective = learner.objective(data, sigma=2)
    weights = np.random.default_rng(0).normal(size=len(objective.names))
    numerical = optimize.approx_fprime(weights, lambda w: objective(w)[0], 1e-7)
    assert objective(weights)[1] == pytest.approx(numerical, abs=1e-4)

    learner.weights = dict(zip(objective.names, weights, strict=True))
    paths = [[[(0, 2, 0), (2, 3, 1)]], [[]], [[(0, 1, 2)]], [[(0, 1, 1), (1, 3, 0), (3, 4, y)] for y in range(3)]]
    likelihoods = [
        sum(math.exp(learner.lattice(s.tokens).log_prob([path])[0]) for path in own)
        for s, own in zip(data, paths, strict=False)
    ]
    assert objective(weights)[0] == pytest.approx(weights @ weights / 8 - np.log(likelihoods).sum())


@pytest.mark.parametrize(("uses_previous", "calls"), [(True, 2 * 2 + 3 * 2 * 2), (False, 5 * 2)])
def test_fitting_calls_the_function_once_for_each_candidate(uses_previous, calls, tmp_path):
    seen = []

    def features(*candidate):
        seen.append(candidate[:4])
        return by_word(*candidate) | {"never": candidate[:3] == ("A", None, 2)}

    fitted = FeatureModel(features, {"never": -math.inf}, ["O", "A"], 2, uses_previous=uses_previous).fit(DATA[:1])
    assert len(seen) == len(set(seen)) == calls
    fitted.save(tmp_path)
    loaded = FeatureModel.load(tmp_path, features)
    assert (loaded.weights, loaded.weights["never"]) == (fitted.weights, -math.inf)
    assert details(loaded.tag(DATA[0])) == details(fitted.tag(DATA[0]))
    assert fitted.tag(DATA[0]) == DATA[0]


def test_with_segments_of_one_token_the_optimum_is_crfsuites(corpus, tmp_path):
    options = {"c1": 0, "c2": 0.5, "epsilon": 1e-9, "delta": 1e-12}
    trainer = pycrfsuite.Trainer(params=options | {"feature.possible_states": 1, "feature.possible_transitions": 1})
    data = []
    for sentence in corpus[:25]:
        tags = [tag[2:] or "O" for tag in to_tags(sentence.spans, len(sentence))]
        trainer.append([[token] for token in sentence.tokens], tags)
        data.append(Sentence(sentence.tokens, [(at, at + 1, tag) for at, tag in enumerate(tags) if tag != "O"]))
    trainer.train(str(tmp_path / "theirs"))
    (peer := pycrfsuite.Tagger()).open(str(tmp_path / "theirs"))

    def features(label, previous, start, end, tokens):
        return {(tokens[start], label): 1} | ({(previous, label): 1} if previous else {})

    ours = FeatureModel(features, labels=peer.labels(), max_length=1).fit(data, sigma=1).weights
    assert ours == pytest.approx(peer.info().state_features | peer.info().transitions, abs=2e-3)


@pytest.mark.parametrize(
    ("labels", "cap", "message"), [(["O", "B"], 2, "not among O, B"), (["O", "A"], 1, "longer than")]
)
def test_a_gold_span_that_the_model_cannot_give_is_named(labels, cap, message):
    with pytest.raises(ValueError, match=rf"Sentence 0: the segment \(0, 2, 'A'\).*{message}"):
        FeatureModel(by_word, labels=labels, max_length=cap).fit(DATA)
