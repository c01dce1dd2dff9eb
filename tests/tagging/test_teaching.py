import random
from itertools import product

import pytest

import semicrf
from semicrf import Sentence
from semicrf.errors import InputError

NEURAL = {"model": "cnn-blstm-jnt", "epochs": 8, "threads": 1}
both_kinds = pytest.mark.parametrize("options", [{}, NEURAL])


def scores(tagger, corpus):
    return semicrf.evaluate(corpus, tagger.tag_many(corpus))


def keeping(corpus, keep, *, say=False):
    """With `say`, the spans that are taken out become unknown."""
    kept = [[span for span in sentence.spans if keep(span)] for sentence in corpus]
    return [
        Sentence(s.tokens, own, unknown=[(a.start, a.end) for a in s.spans if say and a not in own])
        for s, own in zip(corpus, kept, strict=True)
    ]


@both_kinds
def test_unknown_labels_are_not_taken_as_outside(corpus, options):
    generator = random.Random(0)
    gappy = keeping(corpus, lambda _: generator.random() < 0.3, say=True)
    assert scores(semicrf.train(gappy, **options), corpus).recall > 0.75


@both_kinds
def test_partial_data_is_held_near_the_entity_share(corpus, options):
    generator = random.Random(0)
    whole = keeping(corpus, lambda span: span.label in ("FOOD", "UNIT"))
    share = sum(end - start for s in whole for start, end, _ in s.spans) / sum(map(len, whole))
    half = keeping(whole, lambda _: generator.random() < 0.5)
    found = scores(semicrf.train(half, partial=True, entity_share=share, **options), whole)
    assert min(found.precision, found.recall) > 0.7
    with pytest.raises(InputError, match="--entity-share"):
        semicrf.train(half, partial=True)


def test_data_with_no_known_outside_is_refused():
    with pytest.raises(InputError, match="--partial"):
        semicrf.train([Sentence(list("abcd"), [(0, 1, "A")], unknown=[(1, 4)])])


@pytest.mark.parametrize("options", [{}, NEURAL, {**NEURAL, "model": "lm-blstm-gscrf"}])
def test_training_goes_on_with_a_new_label_and_keeps_the_old(corpus, options, tmp_path):
    semicrf.train(keeping(corpus[:70], lambda span: span.label != "AMOUNT"), **options).save(tmp_path)
    more = keeping(corpus[70:], lambda span: span.label == "AMOUNT")
    semicrf.train(more, start=tmp_path, **options).save(tmp_path)
    assert (tagger := semicrf.load(tmp_path)).labels == ["FOOD", "PREPARATION", "UNIT", "AMOUNT"]
    assert min(score.f1 for score in scores(tagger, corpus).labels.values()) > 0.7


def test_going_on_with_nothing_to_learn_keeps_every_weight(corpus):
    first = semicrf.train(corpus, dictionaries={"FOOD": ["salt"]}, token_features=lambda tokens, at: {"n": len(tokens)})
    second = semicrf.train([Sentence(["zzz"], [(0, 1, "FOOD")])], start=first, epochs=1)
    old, new = (dict(tagger.model.named_weights()) for tagger in (first, second))
    for name in ("suffix='ed'", "lower[-1]='of'", "segment pattern=digits"):
        assert new[name] == pytest.approx(old[name], abs=0.01)
    assert scores(second, corpus).f1 > 0.95
    with pytest.raises(InputError, match="goes on from a linear model"):
        semicrf.train(corpus, model="cnn-blstm-crf", start=first)


def test_without_dev_data_a_neural_model_is_calibrated_on_rows_that_it_learns_last():
    def sentences(words, labels):
        return [Sentence(list(words), [(k, k + 1, row[k]) for k in range(3)]) for row in product(labels, repeat=3)]

    data = sentences("xyz", "AAA") * 9 + sentences("uvw", "BBB") * 3 + sentences("xyz", "AAB") * 2
    tagger = semicrf.train(data, None, "cnn-blstm-hscrf", epochs=2, threads=1)
    assert tagger.decoding.temperature > 2
