"""The Python API, and exported models."""

import random
import re
from functools import partial

from crfsuite import train_crfsuite, yardstick
from workloads import CORPUS, LABELS, LONG, ONE, TENFOLD, UNSPACED

import semicrf
from races.entry import LEARNT, consume, race
from races.peers import train_spacy, with_crfsuite, with_spacy
from semicrf.constraints import Forbid, MaxLength
from semicrf.schemes import to_tags


def tagging(work, tagger, inputs, **options):
    if work.single:
        return lambda: consume(tagger.tag(one, **options) for one in inputs)
    return lambda: consume(tagger.tag_many(inputs, **options))


@race("Python", "tag tokens", "CRFsuite")
@race("Python", "`top_k=5`", "CRFsuite's one path", (ONE, CORPUS, LONG), top_k=5)
@race("Python", "`alternatives=0.05`", "CRFsuite's one path", (ONE, CORPUS, LONG), alternatives=0.05)
@race(
    "Python",
    "constraints",
    "CRFsuite, with none",
    (ONE, CORPUS),
    constraints=[Forbid(re.compile(r"\d+"), "ORG"), MaxLength("PER", 3)],
)
def tag_tokens(work, **options):
    yield tagging(work, semicrf.load(work.linear()), work.rows, **options)
    yield with_crfsuite(work)


@race("Python", "tag text", "CRFsuite, from tokens")
def tag_text(work):
    yield tagging(work, semicrf.load(work.linear()), work.texts)
    yield with_crfsuite(work)


@race("Python", "tag with 100,000 entries", "CRFsuite, with none", (ONE, CORPUS))
def tag_with_a_dictionary(work):
    def train(path):
        mentions = [" ".join(s.tokens[start:end]) for s in work.train for start, end, _ in s.spans]
        words, generator = " ".join(mentions).split(), random.Random(0)
        entries = dict.fromkeys(mentions)
        while len(entries) < 100_000:  # many are then near the text
            entries[" ".join(generator.choices(words, k=generator.randint(2, 4)))] = None
        semicrf.train(work.train, dictionaries={"NAME": list(entries)}).save(path)

    yield tagging(work, semicrf.load(work.kept("with-dictionary", train)), work.rows)
    yield with_crfsuite(work)


@race("Python", "train", "CRFsuite's perceptron", LEARNT)
@race("Python", "train, `partial`", "CRFsuite's perceptron", (CORPUS,), partial=True, entity_share=0.17)
def train(work, **options):
    yield partial(semicrf.train, work.to_learn, **options)
    yield partial(train_crfsuite, yardstick(work.arguments.yardstick), work.to_learn, "ap", work.folder / "scrap")


@race("Python", "`addresses`", "usaddress", (ONE, CORPUS))
def addresses(work):
    texts = [sentence.text for sentence in semicrf.read(work.arguments.data / "addresses" / "train.xml")]
    texts = texts[: len(work.test) if work.single else None]
    yield tagging(work, semicrf.load("addresses"), texts)
    import usaddress

    yield lambda: consume(map(usaddress.parse, texts))


@race("Python", "`explain`", "CRFsuite's tagging", (ONE,))
def explain(work):
    tagger = semicrf.load(work.linear())
    yield lambda: consume(semicrf.explain(tagger, row) for row in work.rows)
    yield with_crfsuite(work)


@race("Python", "`find_suspects`", "one training of CRFsuite's perceptron", (CORPUS,))
def suspects(work):
    yield partial(semicrf.find_suspects, work.to_learn)
    yield partial(train_crfsuite, yardstick(work.arguments.yardstick), work.to_learn, "ap", work.folder / "scrap")


@race("Python", "`FeatureModel.tag`", "its feature function alone", (ONE,))
def feature_model(work):
    def features(label, previous, start, end, tokens):
        return {f"{label} after {previous}": 1, f"{label} capitalised": all(map(str.istitle, tokens[start:end]))}

    labels, rows = ["O", "NAME"], work.rows
    model = semicrf.FeatureModel(features, {"NAME capitalised": 2.0, "O after O": 1.0}, labels, max_length=6)
    yield lambda: consume(map(model.tag, rows))
    segments = [(start, end) for end in range(16) for start in range(max(end - 6, 0), end)]
    calls = [(y, p, start, end) for start, end in segments for y in labels for p in (labels if start else [None])]
    yield lambda: consume(features(*call, row) for row in rows for call in calls)


@race("Python", "`evaluate`", "seqeval", (CORPUS, TENFOLD, LABELS))
def evaluate(work):
    predicted = list(semicrf.load(work.linear()).tag_many(work.rows))
    yield partial(semicrf.evaluate, work.test, predicted)
    from seqeval.metrics import f1_score

    yield partial(f1_score, *([to_tags(s.spans, len(s)) for s in side] for side in (work.test, predicted)))


@race("Python", "`read`", "SeqScore", (CORPUS, TENFOLD, LONG, UNSPACED))
def read(work):
    yield partial(semicrf.read, path := work.columns("test"))
    from seqscore.conll import LineSpec, ingest_conll_file

    options = {"ignore_document_boundaries": False, "allow_comment_lines": False}
    yield partial(ingest_conll_file, path, "BIO", "utf-8", LineSpec(0, -1), **options)


@race("Python", "tag text, `cnn-blstm-hscrf`", "spaCy's `ner`", (ONE, CORPUS, LONG), model="network")
@race("exported", "tag text", "spaCy's `ner`", model="exported")
def tag_with_a_network(work, model):
    yield tagging(work, semicrf.load(getattr(work, model)(), device="cpu"), work.texts)
    yield with_spacy(work)


@race("Python", "an epoch of `cnn-blstm-hscrf`", "spaCy's `ner`", (CORPUS,))
def train_a_network(work):
    yield partial(semicrf.train, work.to_learn, work.to_learn[:10], "cnn-blstm-hscrf", epochs=1, device="cpu")
    yield partial(train_spacy, work.to_learn, 1)
