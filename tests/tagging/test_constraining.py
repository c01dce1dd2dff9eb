import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import semicrf
from semicrf.constraints import Characters, Forbid, Force, MaxLength, NoBoundary, Only
from semicrf.errors import InputError

TOKENS, LABELS = ["3", "odd", "things", "sliced"], ["FOOD", "UNIT", "O"]
stretches = st.sampled_from([(start, end) for end in range(5) for start in range(end)])
constraints = st.one_of(
    st.builds(Force, stretches, st.sampled_from(LABELS)),
    st.builds(Forbid, stretches, st.sampled_from(LABELS)),
    st.builds(Only, st.sets(st.sampled_from(LABELS))),
    st.builds(MaxLength, st.sampled_from(LABELS), st.integers(1, 4)),
    st.builds(NoBoundary, stretches | st.integers(1, 3)),
)


def keeps(spans, rule):
    tags = [next((label for start, end, label in spans if start <= token < end), "O") for token in range(4)]
    match rule:
        case Force((start, end), "O"):
            return set(tags[start:end]) == {"O"}
        case Force(where, label):
            return (*where, label) in map(tuple, spans)
        case Forbid((start, end), label):
            return label not in tags[start:end]
        case Only(labels):
            return set(tags) <= {*labels, "O"}
        case MaxLength(label, tokens):
            return all(end - start <= tokens for start, end, own in spans if own == label)
    inner = [rule.where] if isinstance(rule.where, int) else range(rule.where[0] + 1, rule.where[1])
    return not any(edge in inner for start, end, _ in spans for edge in (start, end))


@pytest.fixture(scope="module", params=["linear", "cnn-blstm-crf"])
def judged(request, corpus):
    """A tagger with no bonus, and every reading of the tokens."""
    trained = semicrf.train(corpus[:30], None, request.param, epochs=1, threads=1)
    tagger = semicrf.Tagger(trained.model, {"plain": semicrf.tagging.decoding.Decoding(0, 2.0)}, trained.splitter)
    readings = tagger.tag(TOKENS, top_k=1000).readings
    assert sum(reading.probability for reading in readings) == pytest.approx(1)
    return tagger, readings


@settings(max_examples=80)
@given(st.lists(constraints, max_size=4))
def test_every_answer_is_that_of_the_readings_that_keep_the_constraints(judged, rules):
    tagger, readings = judged
    kept = [reading for reading in readings if all(keeps(reading.spans, rule) for rule in rules)]
    if not kept:
        with pytest.raises(InputError, match="cannot hold") as error:
            tagger.tag(TOKENS, constraints=rules)
        named = [rule for rule in rules if str(rule) in str(error.value)]
        assert not any(all(keeps(reading.spans, rule) for rule in named) for reading in readings)
        return
    total, marginals = sum(probability for _, probability in kept), {}
    for spans, probability in kept:
        for span in spans:
            marginals[span] = marginals.get(span, 0) + probability / total
    _, sentence = tagger.tag_many(
        [["first", "of", "two", "inputs", "here"], TOKENS], constraints=rules, alternatives=0.02
    )
    assert sentence.spans == kept[0].spans
    expected = {span: p for span, p in marginals.items() if p >= 0.02 or span in sentence.spans}
    assert {s: s.probability for s in [*sentence.spans, *sentence.alternatives]} == pytest.approx(expected, rel=1e-4)
    (least,) = tagger.tag_many([TOKENS], constraints=rules, least_sure=1)
    assert least.probability == pytest.approx(kept[0].probability / total, rel=1e-4)


def test_a_conflict_names_only_the_constraints_in_it(tagger):
    rules = [Force((0, 8), "FOOD"), Only(["FOOD", "UNIT"]), MaxLength("FOOD", 7)]
    assert tagger.tag(["salt"] * 9, constraints=rules[:2]).spans[0].probability == pytest.approx(1)
    with pytest.raises(InputError, match=re.escape(f"{rules[0]} and {rules[2]} cannot hold together.")):
        tagger.tag(["salt"] * 9, constraints=rules)


@pytest.mark.parametrize("where", ["salt.  Two", re.compile(r"salt\W+\w+"), Characters(8, 18)])
def test_a_span_is_forced_by_its_text_even_across_sentences(tagger, where):
    assert tagger.tag("basalt, salt.\n\nTwo eggs", constraints=[Force(where, "UNIT")]).fields()["UNIT"] == [
        "salt.\n\nTwo"
    ]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (Force((1, 9), "FOOD"), "names no stretch"),
        (Force(Characters(2, 4), "FOOD"), "not whole tokens"),
        (Forbid((0, 1), "CITY"), "no label 'CITY'"),
        (Only("FOOD"), "list of labels"),
        (MaxLength("FOOD", 0), "1 or more"),
        ((0, 1, "FOOD"), "A constraint is a"),
    ],
)
def test_a_constraint_that_means_nothing_is_refused(tagger, rule, message):
    with pytest.raises(InputError, match=message):
        tagger.tag("2 eggs", constraints=[rule])
