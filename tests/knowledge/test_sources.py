"""In each task the words are nonsense that is never seen twice, so only the knowledge can give the answer."""

import random

import pytest

import semicrf
from semicrf import Sentence
from semicrf.errors import InputError
from tests.helpers import details, nonsense

both_kinds = pytest.mark.parametrize("options", [{}, {"model": "cnn-blstm-hscrf", "epochs": 5, "threads": 1}])


def task(count, seed):
    generator, sentences = random.Random(seed), []
    for _ in range(count):
        start, size = generator.randrange(3), generator.randint(1, 2)
        sentences.append(Sentence([nonsense(generator) for _ in range(5)], [(start, start + size, "NAME")]))
    return sentences, [name for sentence in sentences for name in sentence.fields()["NAME"]]


(TRAIN, TRAIN_NAMES), (TEST, TEST_NAMES) = task(150, 0), task(40, 1)


def f1(tagger, test=TEST):
    return semicrf.evaluate(test, tagger.tag_many(test)).f1


@both_kinds
def test_a_dictionary_is_learnt_saved_and_takes_new_entries(options, tmp_path):
    tagger = semicrf.train(TRAIN, dictionaries={"NAME": TRAIN_NAMES}, **options)
    tagger.with_entries("NAME", TEST_NAMES).save(tmp_path)
    assert f1(tagger) < 0.3
    assert f1(semicrf.load(tmp_path)) > 0.9


def test_entries_help_a_model_that_was_trained_without_a_dictionary(tmp_path):
    tagger = semicrf.train(TRAIN)
    tagger.with_entries("NAME", TEST_NAMES).save(tmp_path)
    assert f1(tagger) < 0.3 < 0.6 < f1(semicrf.load(tmp_path))
    with pytest.raises(InputError, match="no label 'CITY'"):
        tagger.with_entries("CITY", ["Oslo"])


def test_the_internal_dictionary_leaves_out_a_segments_own_string():
    tagger = semicrf.train([*TRAIN, Sentence(["Huntingdon"], [(0, 1, "NAME")])], internal_dictionary=True)

    def clues(word):
        layout = Sentence([word])
        found = tagger.knowledge.clues([layout], [word], semicrf.tagging.batch.Batch.of([layout]).lengths).segments
        return [found.names[index] for index in found.which]

    assert (clues("Huntingdon"), clues("Huntington")) == ([], ["training NAME: Jaro-Winkler 0.94 to 0.98"])


def with_column(sentences):
    def column(sentence):
        (start, end, _), *_ = sentence.spans
        return ["N" if start <= place < end else "V" for place in range(5)]

    return [Sentence(s.tokens, s.spans, attributes={"pos": column(s), "other": ["x"] * 5}) for s in sentences]


@both_kinds
def test_attributes_are_features_and_an_input_without_them_is_refused(options, tmp_path):
    semicrf.train(with_column(TRAIN), **options).save(tmp_path)
    tagger = semicrf.load(tmp_path)
    assert f1(tagger, with_column(TEST)) > 0.9
    with pytest.raises(InputError, match=r"attribute 'pos'.*has none"):
        tagger.tag("raw text")


NAMES = {*TRAIN_NAMES, *TEST_NAMES}
WORDS = {word for name in NAMES for word in name.split()}


@pytest.mark.parametrize(
    ("functions", "options"),
    [
        ({"token_features": lambda tokens, at: {"size": 5000.0 * (tokens[at] in WORDS), "kind": "word"}}, {}),
        (
            {"token_features": lambda tokens, at: ["known"] * (tokens[at] in WORDS)},
            {"model": "lm-blstm-crf", "epochs": 5},
        ),
        ({"segment_features": lambda tokens, a, b: {"name": 0.001 * (" ".join(tokens[a:b]) in NAMES)}}, {}),
    ],
)
def test_a_persons_functions_are_features_at_any_scale(functions, options, tmp_path):
    tagger = semicrf.train(TRAIN, **functions, **options, threads=1)
    tagger.save(tmp_path)
    assert f1(tagger) > 0.9
    assert details(semicrf.load(tmp_path, **functions).tag(TEST[0])) == details(tagger.tag(TEST[0]))
    with pytest.raises(InputError, match=f"Give it again.*{next(iter(functions))}="):
        semicrf.load(tmp_path)


@pytest.mark.parametrize("returned", [None, "name", {"size": float("nan")}])
def test_a_function_that_gives_no_features_is_refused(returned):
    with pytest.raises(InputError, match=r"(?i)expected"):
        semicrf.train(TRAIN, token_features=lambda *_: returned)
