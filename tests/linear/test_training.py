import random
import unicodedata

import numpy as np
import pytest

import semicrf
from semicrf import Sentence
from semicrf.linear import training
from semicrf.tagging.batch import Batch
from semicrf.tagging.decoding import Decoding
from tests.helpers import details, nonsense, vector_task


def f1(tagger, sentences):
    return semicrf.evaluate(sentences, tagger.tag_many(sentences)).f1


def test_it_learns_from_eighty_sentences(corpus):
    assert f1(semicrf.train(corpus[:80]), corpus[80:]) > 0.85


def test_the_seed_and_nothing_else_decides_the_model(corpus, tmp_path):
    for name, seed, threads in (("a", 1, 1), ("b", 1, 2), ("c", 2, 1)):
        semicrf.train(corpus, seed=seed, threads=threads).save(tmp_path / name)
    a, b, c = ({file.name: file.read_bytes() for file in (tmp_path / name).iterdir()} for name in "abc")
    assert a == b != c


def test_spans_far_longer_than_any_in_training_are_found_whole():
    generator = random.Random(0)

    def quoting(length):
        return Sentence(
            ["so", "«", *(nonsense(generator) for _ in range(length)), "»", "!"], [(1, length + 3, "QUOTE")]
        )

    tagger = semicrf.train([quoting(generator.randint(1, 20)) for _ in range(200)])
    long = quoting(500)
    assert tagger.tag(long.tokens) == long


def test_characters_with_no_outside_label():
    generator, words = random.Random(0), ["我们", "喜欢", "北京大学", "的", "图书馆", "看", "。"]

    def sentence():
        chosen = generator.choices(words, k=6)
        ends = np.cumsum([len(word) for word in chosen]).tolist()
        return Sentence(list("".join(chosen)), [(end - len(w), end, "词") for w, end in zip(chosen, ends, strict=True)])

    tagger = semicrf.train([sentence() for _ in range(100)])
    assert tagger.model.labels == ["词"]
    assert tagger.tag("我们看图书馆的北京大学").fields() == {"词": ["我们", "看", "图书馆", "的", "北京大学"]}


def test_forty_labels():
    generator = random.Random(0)
    rows = [generator.choices(range(40), k=5) for _ in range(200)]
    sentences = [
        Sentence([chr(0x4E00 + k) for k in row], [(i, i + 1, f"L{k}") for i, k in enumerate(row)]) for row in rows
    ]
    assert f1(semicrf.train(sentences[:170]), sentences[170:]) > 0.97


def test_a_document_is_context_for_its_own_sentences_only():
    generator = random.Random(0)

    def document(number):
        name, (cue, label) = nonsense(generator).title(), generator.choice([("doctor", "PER"), ("near", "LOC")])
        return [Sentence(["so", word, name], [(2, 3, label)], document=number) for word in (cue, "about")]

    tagger = semicrf.train([sentence for number in range(300) for sentence in document(number)])
    test = [sentence for number in range(100) for sentence in document(number)]
    assert f1(tagger, test) > 0.95
    alone = list(tagger.tag_many(sentence.tokens for sentence in test))
    assert semicrf.evaluate(test[::2], alone[::2]).f1 > 0.95
    assert semicrf.evaluate(test[1::2], alone[1::2]).f1 < 0.7


def test_one_long_document_trains_as_well_as_its_sentences(corpus):
    tokens, spans = [], []
    for sentence in corpus[:80]:
        spans += [(start + len(tokens), end + len(tokens), label) for start, end, label in sentence.spans]
        tokens += sentence.tokens
    assert f1(semicrf.train([Sentence(tokens, spans)]), corpus[80:]) > 0.8


def test_vectors_reach_unseen_words_and_travel_with_the_model(tmp_path):
    train, test, vectors = vector_task(tmp_path)
    semicrf.train(train, vectors=vectors).save(tmp_path / "model")
    vectors.unlink()
    assert f1(semicrf.load(tmp_path / "model"), test) > 0.95 > 0.5 > f1(semicrf.train(train), test)


def test_dev_data_picks_the_epoch_and_trades_precision_for_recall(corpus):
    generator, reports = random.Random(0), []
    sparse = [Sentence(s.tokens, [span for span in s.spans if generator.random() < 0.4]) for s in corpus[:70]]
    tagger = semicrf.train(sparse, corpus[70:], progress=reports.append)
    assert tagger.decoding.bonus > 0
    assert f1(tagger, corpus[70:]) == pytest.approx(max(report.dev_f1 for report in reports), abs=0.02)
    assert f1(tagger, corpus[70:]) > f1(semicrf.train(sparse), corpus[70:])


def test_without_dev_data_held_out_sentences_raise_the_recall_of_rare_spans():
    generator = random.Random(0)

    def sentence():
        words = [nonsense(generator) for _ in range(8)]
        places = generator.sample(range(8), 4)
        for place in places:
            words[place] = words[place].title()
        return Sentence(words, [(places[0], places[0] + 1, "NAME")] * (generator.random() < 0.5))

    tagger, test = semicrf.train([sentence() for _ in range(500)]), [sentence() for _ in range(300)]
    unaided = semicrf.Tagger(tagger.model, {"hscrf": Decoding()}, tagger.splitter)
    assert f1(tagger, test) > 0.15 > f1(unaided, test)
    probabilities = [span.probability for tagged in tagger.tag_many(test) for span in tagged.spans]
    assert np.mean(probabilities) < 0.4


def test_training_carries_on_in_log_space_when_scores_are_extreme(corpus, monkeypatch):
    monkeypatch.setattr(training, "RATES", training.RATES._replace(token=50.0, missed_cost=900.0))
    assert f1(semicrf.train(corpus), corpus) > 0.9


def test_composed_and_decomposed_letters_are_one_word(tagger):
    tokens = ["2", "cups", "crème", "fraîche"]
    composed, decomposed = (tagger.tag([unicodedata.normalize(form, t) for t in tokens]) for form in ("NFC", "NFD"))
    assert [span[-1] for span in details(composed)] == [span[-1] for span in details(decomposed)]


def test_every_weight_has_its_own_name_and_the_names_are_true(tagger):
    named = list(tagger.model.named_weights())
    weights, arrays = dict(named), tagger.model.saved().arrays
    assert len(weights) == len(named) == len(arrays["token_weights"]) + len(arrays["segment_weights"])
    assert {"lower[-1]='of'", "suffix='ed'", "lower[-1]=edge & shape='d'", "segment pattern=digits"} <= set(weights)

    # These words differ in one feature that has a weight.
    first, second = (
        tagger.model.lattices(Batch.of([Sentence([word])]))[0].token[0, :, :4] for word in ("qqqqed", "qqqqjd")
    )
    assert first - second == pytest.approx(weights["suffix='ed'"], abs=1e-5)


def test_conll_2003_sentences_alone(data):
    tagger, dev = semicrf.train(data / "conll2003" / "eng.train"), semicrf.read(data / "conll2003" / "eng.testa")
    assert semicrf.evaluate(dev, tagger.tag_many(sentence.tokens for sentence in dev)).f1 > 0.92
