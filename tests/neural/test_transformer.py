import shutil

import numpy as np
import pytest

import semicrf
from semicrf import Sentence
from semicrf.errors import InputError
from semicrf.tagging.batch import Batch
from tests.helpers import details


@pytest.fixture(scope="module")
def tuned(corpus, tiny_encoder, tmp_path_factory):
    """Saved and loaded, with the encoder's own folder gone."""
    folder = tmp_path_factory.mktemp("tuned")
    copy = shutil.copytree(tiny_encoder, folder / "encoder")
    trained = semicrf.train(corpus, None, "jnt", encoder=copy, epochs=12, threads=1)
    trained.save(folder / "model")
    shutil.rmtree(copy)
    loaded = semicrf.load(folder / "model")
    assert details(loaded.tag(corpus[0])) == details(trained.tag(corpus[0]))
    return loaded


def test_it_learns(tuned, corpus):
    assert tuned.model.name == "transformer-jnt"
    assert semicrf.evaluate(corpus, tuned.tag_many(corpus)).f1 > 0.5


def test_inputs_of_any_length_get_the_same_spans_alone_as_in_a_batch(tuned, corpus):
    long = [token for sentence in corpus for token in sentence.tokens]
    inputs = [long, [], ["2", "\u200b", "", "[SEP]", "eggs"], *(sentence.tokens for sentence in corpus[:9])]
    together = list(tuned.tag_many(inputs))
    assert together == [tuned.tag(tokens) for tokens in inputs]
    assert together[0].spans[-1].end > len(long) - 5


@pytest.mark.parametrize("alone", [False, True])
def test_each_word_is_read_at_its_first_subword_with_context_on_both_sides(tuned, corpus, alone):
    encoder, words = tuned.model.network.encoder, [token for s in corpus[:30] for token in (*s.tokens, "\u200b")]
    rows = [words[:3], words[3:100], [], words[100:104], words[104:110], words[110:]]
    batch = Batch.of([Sentence(row, document=index // 5) for index, row in enumerate(rows)])
    numbered, subwords, seen = encoder.reader.read(batch), encoder.reader, []
    for group in numbered.groups(None, 8, 100):
        pieces, _, real, firsts = numbered.take(group, alone=alone)
        assert pieces.shape[1] <= subwords.window == 32
        for row, places in zip(group, firsts, strict=True):
            places = places[: len(rows[row])]
            assert pieces.ravel()[places].tolist() == [own[0] for own in subwords.split(rows[row])]
            window, place = np.divmod(places[subwords.margin : -subwords.margin], pieces.shape[1])
            assert (np.minimum(place, real[window].sum(axis=1) - 1 - place) > subwords.margin).all()
            seen.append(row)
    assert sorted(seen) == [0, 1, 3, 4, 5]


def test_a_sentence_reads_its_own_document_and_no_other(tuned):
    def scores(before, document):
        batch = Batch.of([Sentence(before, document=document), Sentence(["2", "eggs"], document="this")])
        return tuned.model.lattices(batch)[0].token[-2:, :, :4]

    assert scores(["salt"], "other") == pytest.approx(scores(["cups"], "other"), abs=1e-5)
    assert scores(["salt"], "this") != pytest.approx(scores(["cups"], "this"), abs=1e-5)


def test_a_folder_that_is_no_encoder_is_named(corpus, tmp_path):
    with pytest.raises(InputError, match="cannot be loaded as a Hugging Face encoder"):
        semicrf.train(corpus, encoder=tmp_path)
