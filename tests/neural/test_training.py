import pytest
import torch

import semicrf
from tests.helpers import details, vector_task

MODEL = "cnn-blstm-hscrf"


@pytest.fixture(scope="module")
def neural(corpus):
    return semicrf.train(corpus[:80], corpus[80:90], MODEL, epochs=12)


def test_it_learns_and_survives_saving(neural, corpus, tmp_path):
    neural.save(tmp_path)
    tagged = list(semicrf.load(tmp_path).tag_many(corpus))
    assert semicrf.evaluate(corpus[80:], tagged[80:]).f1 > 0.75
    assert list(map(details, tagged)) == list(map(details, neural.tag_many(corpus)))


def test_padding_reaches_no_result(neural, corpus):
    inputs = [[], ["", "x" * 5000], *(sentence.tokens for sentence in corpus[:20])]
    for tokens, together in zip(inputs, neural.tag_many(inputs), strict=True):
        alone = neural.tag(tokens)
        assert alone == together
        assert [s.probability for s in alone.spans] == pytest.approx([s.probability for s in together.spans], abs=1e-4)


def test_the_seed_decides_the_model_and_the_callers_generator_is_untouched(corpus):
    before = torch.get_rng_state()
    a, b, c = (details(semicrf.train(corpus[:20], None, MODEL, seed, epochs=2).tag(corpus[30])) for seed in (0, 0, 1))
    assert a == b != c
    assert torch.equal(before, torch.get_rng_state())


def test_words_that_training_never_saw_keep_their_vectors(tmp_path):
    train, test, vectors = vector_task(tmp_path)
    semicrf.train(train, None, MODEL, vectors=vectors, epochs=5).save(tmp_path / "model")
    vectors.unlink()
    assert semicrf.evaluate(test, semicrf.load(tmp_path / "model").tag_many(test)).f1 > 0.85
