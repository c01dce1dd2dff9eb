import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import semicrf
from semicrf import Sentence
from semicrf.errors import InputError

MODELS = {
    "cnn-blstm-jnt": {"dictionaries": {"FOOD": ["salt", "plain flour"]}},
    "lm-blstm-gscrf": {},
    "cnn-blstm-crf": {"recipe": "paper"},
    "transformer-hscrf": {},
}


@pytest.fixture(scope="module", params=MODELS)
def pair(request, corpus, tiny_encoder, tmp_path_factory):
    options = MODELS[request.param] | ({"encoder": tiny_encoder} if "transformer" in request.param else {})
    tagger, folder = (
        semicrf.train(corpus, None, request.param, epochs=3, threads=1, **options),
        tmp_path_factory.mktemp("m"),
    )
    semicrf.export(tagger).save(folder)
    return tagger, folder


def same(first, second):
    assert first == second
    ours, theirs = ([span.probability for s in tagged for span in s.spans] for tagged in (first, second))
    assert ours == pytest.approx(theirs, abs=1e-4)


def test_it_gives_the_same_spans_at_any_batch_size_and_length(pair, corpus):
    tagger, exported = pair[0], semicrf.load(pair[1])
    long = [token for sentence in corpus for token in sentence.tokens] * 3
    document = [Sentence(sentence.tokens, document=0) for sentence in corpus]
    for inputs in ([["2"]], [[""]], [long], [[], "1 öl" + "x" * 99, *document]):
        same(list(exported.tag_many(inputs)), list(tagger.tag_many(inputs)))


def test_taggers_serve_several_threads_and_can_be_sent_to_a_process(pair, tagger, corpus):
    for one in (pair[0], semicrf.load(pair[1]), tagger):
        copy, expected = pickle.loads(pickle.dumps(one)), [one.tag(sentence) for sentence in corpus[:12]]
        with ThreadPoolExecutor(3) as callers:
            same(list(callers.map(copy.tag, corpus[:12])), expected)


def test_it_runs_where_pytorch_cannot_be_imported(pair):
    code = "import sys; sys.modules.update(torch=None, transformers=None, onnx=None); import semicrf\n"
    code += "print(semicrf.load(sys.argv[1]).tag('2 cups salt').fields())"
    said = subprocess.run([sys.executable, "-c", code, pair[1]], capture_output=True, text=True, check=True)
    assert (said.stdout.strip(), said.stderr * ("Compiling" not in said.stderr)) == (
        str(pair[0].tag("2 cups salt").fields()),
        "",
    )


def test_int8_multiplies_in_bytes_and_mostly_agrees(pair, corpus):
    small, whole = semicrf.export(pair[0], int8=True), semicrf.load(pair[1])
    assert [b"DynamicQuantize" in t.model.saved().arrays["graphs.encoder"].tobytes() for t in (small, whole)] == [1, 0]
    assert semicrf.evaluate(whole.tag_many(corpus), small.tag_many(corpus)).f1 > 0.9


def test_what_cannot_be_exported_or_trained_is_named(pair, tagger, corpus):
    with pytest.raises(InputError, match="nothing to export"):
        semicrf.export(tagger)
    with pytest.raises(InputError, match="cannot be trained"):
        semicrf.train(corpus, start=pair[1])
