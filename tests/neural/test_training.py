import logging

import pytest
import torch

import semicrf
from semicrf import Sentence
from semicrf.catalogue import BILSTMS
from semicrf.errors import InputError
from tests.helpers import details, vector_task

MODEL = "cnn-blstm-hscrf"


@pytest.fixture(scope="module", params=BILSTMS)
def neural(request, corpus):
    return semicrf.train(corpus[:80], corpus[80:90], request.param, epochs=6, threads=1)


def test_it_learns_and_survives_saving(neural, corpus, tmp_path):
    neural.save(tmp_path)
    for decoder in neural.decoders:
        tagged = list(semicrf.load(tmp_path, decoder=decoder).tag_many(corpus))
        assert semicrf.evaluate(corpus[80:], tagged[80:]).f1 > 0.6
        assert list(map(details, tagged)) == list(map(details, neural.with_decoder(decoder).tag_many(corpus)))
    assert len(neural.decoders) == (3 if neural.model.name.endswith("jnt") else 1)


def test_an_input_gets_the_same_spans_alone_as_in_a_batch(neural, corpus):
    inputs = [[], ["", "x" * 5000], *(sentence.tokens for sentence in corpus[:20])]
    for tokens, together in zip(inputs, neural.tag_many(inputs), strict=True):
        alone = neural.tag(tokens)
        assert alone == together
        assert [s.probability for s in alone.spans] == pytest.approx([s.probability for s in together.spans], abs=1e-4)


def test_a_spans_probability_is_the_sum_over_the_readings_that_have_it(neural):
    for decoder in set(neural.decoders) - {"joint"}:
        sentence = neural.with_decoder(decoder).tag(["2", "odd", "eggs"], top_k=1000)
        assert sum(reading.probability for reading in sentence.readings) == pytest.approx(1)
        for span in sentence.spans:
            assert span.probability == pytest.approx(sum(p for spans, p in sentence.readings if span in spans))


def test_the_seed_decides_the_model_and_the_callers_generator_is_untouched(corpus):
    before = torch.get_rng_state()
    a, b, c = (details(semicrf.train(corpus[:20], None, MODEL, seed, epochs=2).tag(corpus[30])) for seed in (0, 0, 1))
    assert a == b != c
    assert torch.equal(before, torch.get_rng_state())


def test_words_that_training_never_saw_keep_their_vectors(tmp_path):
    train, test, vectors = vector_task(tmp_path)
    semicrf.train(train, None, MODEL, vectors=vectors, epochs=5, threads=1).save(tmp_path / "model")
    vectors.unlink()
    assert semicrf.evaluate(test, semicrf.load(tmp_path / "model").tag_many(test)).f1 > 0.85


@pytest.mark.parametrize("model", ["cnn-blstm-gscrf", "lm-blstm-jnt"])
def test_only_the_paper_recipe_caps_spans_and_it_says_what_it_leaves_out(model, caplog):
    long = Sentence(list("xabcdefghx"), [(1, 9, "RUN")])
    data = [long] * 12 + [Sentence(list("xzx"), [(1, 2, "RUN")])] * 4
    with caplog.at_level(logging.WARNING, "semicrf"):
        assert semicrf.train(data, None, model, epochs=8, threads=1).tag(long) == long
        assert not caplog.text
        capped = semicrf.train(data, None, model, recipe="paper", epochs=1, threads=1)
    assert "leaves out 12 of 16" in caplog.text
    assert all(span.end - span.start <= 6 for reading in capped.tag(long, top_k=50).readings for span in reading.spans)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "blstm"}, "no model 'blstm'"),
        ({"model": MODEL, "recipe": "slow"}, "no recipe 'slow'"),
        ({"recipe": "paper"}, "no recipe for linear"),
        ({"model": "transformer-crf"}, "needs an encoder"),
        ({"model": MODEL, "device": "toaster"}, "cannot use the device 'toaster'"),
        ({"model": MODEL, "resume": True}, "checkpoint folder"),
    ],
)
def test_options_that_do_not_fit_are_named(corpus, options, message):
    with pytest.raises(InputError, match=message):
        semicrf.train(corpus, **options)
