"""The rows of `interfaces.py`. Each yields semicrf's job, which is weighed, and only then sets up the peer's."""

import random
import re
import sys
from collections import deque
from functools import partial
from pathlib import Path
from typing import NamedTuple

from common import SEMICRF, Command
from crfsuite import crfsuite_tagger, feature_dicts, train_crfsuite, yardstick
from workloads import CORPUS, LABELS, LONG, ONE, SIZES, TENFOLD, UNSPACED, UNTUNED

import semicrf
from semicrf.constraints import Forbid, MaxLength
from semicrf.schemes import Scheme, to_tags

EVERY, LEARNT = (*SIZES, *UNTUNED), (CORPUS, TENFOLD, LABELS, LONG, UNSPACED)
# For the layers: batch, tokens, labels with O, and the longest segment.
SHAPES = {ONE: (1, 15, 5, 6), CORPUS: (32, 40, 5, 6), TENFOLD: (320, 40, 5, 6), LABELS: (8, 40, 101, 6)}
SHAPES[LONG] = (2, 500, 2, 200)
consume = partial(deque, maxlen=0)


class Race(NamedTuple):
    interface: str
    job: str
    input: str
    peer: str
    run: object


RACES = []


def race(interface, job, peer, inputs=EVERY, **options):
    def register(run):
        RACES.extend(Race(interface, job, name, peer, partial(run, **options)) for name in inputs)
        return run

    return register


def crfsuite_model(work):
    return work.kept("crfsuite", partial(train_crfsuite, yardstick(work.arguments.yardstick), work.train, "ap"))


def with_crfsuite(work):
    return partial(crfsuite_tagger(yardstick(work.arguments.yardstick), crfsuite_model(work)), work.rows)


def tagging(work, tagger, inputs, **options):
    if work.single:
        return lambda: consume(tagger.tag(one, **options) for one in inputs)
    return lambda: consume(tagger.tag_many(inputs, **options))


def spacy_examples(nlp, sentences):
    from spacy.tokens import Doc
    from spacy.training import Example

    docs = ((Doc(nlp.vocab, s.tokens), Doc(nlp.vocab, s.tokens, ents=to_tags(s.spans, len(s)))) for s in sentences)
    return [Example(*pair) for pair in docs]


def train_spacy(sentences, epochs):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("ner")
    examples = spacy_examples(nlp, sentences)
    optimiser = nlp.initialize(lambda: examples)
    for batch in spacy.util.minibatch(examples * epochs, max(500 * len(sentences) // sum(map(len, sentences)), 1)):
        nlp.update(batch, sgd=optimiser)
    return nlp


def piping(work, nlp):
    texts = list(map(" ".join, work.rows))  # its tokenizer needs the spaces
    return lambda: consume(map(nlp, texts) if work.single else nlp.pipe(texts))


def with_spacy(work):
    import spacy

    return piping(work, spacy.load(work.kept("spacy", lambda path: train_spacy(work.for_a_network, 5).to_disk(path))))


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


def crfsuite_script(work, verb, *paths):
    return Command(sys.executable, Path(__file__).with_name("crfsuite.py"), verb, work.arguments.yardstick, *paths)


@race("command", "`tag`", "a CRFsuite script")
def tag_command(work):
    def lines(texts):
        return lambda: (f"{text}\n" for text in texts)

    count, output = 1 if work.single else None, work.folder / "out.jsonl"
    yield Command(*SEMICRF, "tag", work.linear(), work.file("txt", lines(work.texts[:count])), "--output", output)
    spaced = work.file("spaced", lines(map(" ".join, work.rows[:count])))
    yield crfsuite_script(work, "tag", crfsuite_model(work), spaced, output)


@race("command", "`train`", "a CRFsuite script", (CORPUS, LONG, UNSPACED))
def train_command(work):
    yield Command(*SEMICRF, "train", work.columns("to_learn"), "--output", work.folder / "scrap-model")
    yield crfsuite_script(work, "train", work.columns("to_learn"), work.folder / "scrap")


@race("command", "`score`", "SeqScore", SIZES, verb="score")
@race("command", "`check`", "SeqScore", SIZES, verb="check")
@race("command", "`convert`", "SeqScore", SIZES, verb="convert")
def file_command(work, verb):
    path, output = work.columns("test"), work.folder / "out.conll"
    ours, theirs = {
        "score": ([path, path], ["score", "--labels", "BIO", "--reference", path, path]),
        "check": ([path], ["validate", "--labels", "BIO", path]),
        "convert": (
            [path, output, "--to-scheme", "BIOES"],
            ["convert", "--input-labels", "BIO", "--output-labels", "BIOES", path, output],
        ),
    }[verb]
    yield Command(*SEMICRF, verb, *ours)
    yield Command(Path(sys.executable).with_name("seqscore"), *theirs)


@race("layers", "`CRF`, a step", "pytorch-crf", SHAPES, name="CRF", decoding=False)
@race("layers", "`CRF`, decoding", "pytorch-crf", SHAPES, name="CRF", decoding=True)
@race("layers", "`HSCRF`, a step", "pytorch-crf", SHAPES, name="HSCRF", decoding=False)
@race("layers", "`HSCRF`, decoding", "pytorch-crf", SHAPES, name="HSCRF", decoding=True)
@race("layers", "`JointCRF`, a step", "pytorch-crf", (ONE, CORPUS, LONG), name="JointCRF", decoding=False)
@race("layers", "`JointCRF`, decoding", "pytorch-crf", (ONE, CORPUS, LONG), name="JointCRF", decoding=True)
def layer(work, name, decoding):
    """From an encoder's 128 states. A chain is over BIOES tags, after a linear map."""
    import torch

    batch, tokens, labels, longest = SHAPES[work.name]
    states, count = torch.randn(batch, tokens, 128, requires_grad=True), 4 * labels - 3
    tags, spans = torch.randint(count, (batch, tokens)), [[(2, 2 + longest, 1)]] * batch
    linear = torch.nn.Linear(128, count)

    def job(module, inputs, gold):
        if decoding:
            return torch.no_grad()(lambda: module.decode(inputs()))
        return lambda: module(inputs(), gold).backward()

    from semicrf import nn

    if name == "CRF":
        yield job(nn.CRF(count), partial(linear, states), tags)
    else:
        yield job(getattr(nn, name)(128, labels, outside=0), lambda: states, spans)
    from torchcrf import CRF

    yield job(CRF(count, batch_first=True), partial(linear, states), tags)


@race("layers", "`SemiCRF`, log Z and backward", "flash-semicrf", SHAPES, arrays=False)
@race("Python", "`Lattice`, marginals", "flash-semicrf", SHAPES, arrays=True)
def semi_markov(work, arrays):
    import torch

    from semicrf import nn

    batch, tokens, labels, longest = SHAPES[work.name]
    scores, ours = torch.randn(batch, tokens, labels, requires_grad=True), nn.SemiCRF(labels, longest)
    if arrays:
        given = {"token_scores": scores.detach().numpy(), "max_length": longest}
        yield lambda: semicrf.Lattice(None, ours.transitions.detach().numpy(), **given).token_marginals()
    else:
        yield lambda: ours.lattice(scores).log_partition().sum().backward()
    from flash_semicrf import SemiMarkovCRFHead

    flash, lengths = SemiMarkovCRFHead(labels, longest), torch.full((batch,), tokens)
    yield lambda: flash(scores, lengths, False, "streaming")["partition"].sum().backward()


@race("scikit-learn", "`fit`", "sklearn-crfsuite's perceptron", (CORPUS, LONG, UNSPACED), verb="fit")
@race("scikit-learn", "`predict`", "sklearn-crfsuite", verb="predict")
@race("scikit-learn", "`predict_marginals`", "sklearn-crfsuite", (ONE, CORPUS), verb="predict_marginals")
def estimator(work, verb):
    from semicrf.integrations.sklearn import CRF

    crfsuite = yardstick(work.arguments.yardstick)
    train = work.to_learn if verb == "fit" else work.train[:3500]
    X, y = [feature_dicts(crfsuite, s) for s in train], [to_tags(s.spans, len(s), Scheme.BIO) for s in train]

    def job(model):
        if verb == "fit":
            return partial(model.fit, X, y)
        model.fit(X, y)
        return (
            (lambda: consume(map(getattr(model, f"{verb}_single"), new)))
            if work.single
            else partial(getattr(model, verb), new)
        )

    new = [feature_dicts(crfsuite, sentence) for sentence in work.test] if verb != "fit" else []
    yield job(CRF())
    import sklearn_crfsuite

    yield job(sklearn_crfsuite.CRF("ap", max_iterations=15, all_possible_transitions=True))


@race("spaCy", "the component", "spaCy's `ner`")
def component(work):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("semicrf", config={"model": str(work.linear())})
    yield piping(work, nlp)
    yield with_spacy(work)


@race("pandas", "`tag_column`", "CRFsuite, from tokens", (CORPUS, TENFOLD))
def frame(work):
    import pandas

    from semicrf.integrations.pandas import tag_column

    yield partial(tag_column, semicrf.load(work.linear()), pandas.Series(work.texts))
    yield with_crfsuite(work)


@race("Ray", "`tag_dataset`", "CRFsuite on Ray Data", (*SIZES, UNSPACED))
def on_ray(work):
    """Ray is already running. Each job starts its own workers."""
    import pyarrow
    import ray

    from semicrf.integrations.ray import connected, tag_dataset

    baseline, model, count = work.arguments.yardstick, crfsuite_model(work), 1 if work.single else None

    def with_crfsuite_there(table):
        spans = crfsuite_tagger(yardstick(baseline), model)(map(str.split, table["text"].to_pylist()))
        return table.append_column("spans", pyarrow.array([[list(map(str, span)) for span in own] for own in spans]))

    def dataset(texts):
        table = pyarrow.table({"text": texts[:count]})
        return ray.data.from_arrow([table.slice(first, 5000) for first in range(0, len(table), 5000)])

    ray.cloudpickle.register_pickle_by_value(sys.modules["crfsuite"])
    with connected(None):
        tagger, ours, theirs = semicrf.load(work.linear()), dataset(work.texts), dataset(list(map(" ".join, work.rows)))
        yield lambda: tag_dataset(ours, tagger).materialize()
        yield lambda: theirs.map_batches(with_crfsuite_there, batch_format="pyarrow", batch_size=None).materialize()
