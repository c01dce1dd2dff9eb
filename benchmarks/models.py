"""Test F1 against speed on CoNLL-2003 and two threads, for each kind of model and each peer: a table and a plot."""

import tempfile
from bisect import bisect_left, bisect_right
from collections import deque
from functools import partial
from pathlib import Path
from typing import NamedTuple

import matplotlib.pyplot as plt
import spacy
import torch
from common import argument_parser, files, heading, row, seconds
from crfsuite import crfsuite_tagger, train_crfsuite, yardstick
from transformers import pipeline

import semicrf

FEW = 20  # a transformer is timed on one sentence in this many


class Entry(NamedTuple):
    name: str
    ours: bool
    spans: object  # a function from the test sentences to their spans
    tag: object  # a function of texts
    slow: bool = False


def of_tagger(name, tagger, slow=False):
    def spans(test):
        return [sentence.spans for sentence in tagger.tag_many(test, False)]

    return Entry(name, True, spans, lambda texts: deque(tagger.tag_many(texts), maxlen=0), slow)


def linear_and_crfsuite(arguments, folder):
    train, dev, _ = map(semicrf.read, files(arguments, "conll2003"))
    yield of_tagger("`linear`", semicrf.train(train, dev))
    if arguments.vectors:
        yield of_tagger("`linear`, GloVe", semicrf.train(train, dev, vectors=arguments.vectors))
    train_crfsuite(crfsuite := yardstick(arguments.yardstick), train, "lbfgs", folder / "crfsuite")
    tag = crfsuite_tagger(crfsuite, folder / "crfsuite")
    yield Entry("CRFsuite", False, lambda test: tag(s.tokens for s in test), lambda texts: tag(map(str.split, texts)))


def versions(name, folder, slow=False):
    yield of_tagger(name, tagger := semicrf.load(folder, device="cpu"), slow)
    yield of_tagger(f"{name}, exported", semicrf.export(tagger), slow)
    yield of_tagger(f"{name}, `--int8`", semicrf.export(tagger, int8=True), slow)


def of_spacy(folder):
    def spans(test):
        docs = nlp.pipe(spacy.tokens.Doc(nlp.vocab, sentence.tokens) for sentence in test)
        return [[(entity.start, entity.end, entity.label_) for entity in doc.ents] for doc in docs]

    nlp = spacy.load(folder)
    return Entry("spaCy", False, spans, lambda texts: list(nlp.pipe(texts)))


def of_pipeline():
    def in_tokens(sentence, entities):
        """An entity takes each token that it touches."""
        starts, ends = zip(*sentence.offsets, strict=True)
        return {(bisect_right(ends, e["start"]), bisect_left(starts, e["end"]), e["entity_group"]) for e in entities}

    def spans(test):
        by_length = sorted({sentence.text for sentence in test}, key=len)
        found = dict(zip(by_length, tag(by_length), strict=True))
        return [in_tokens(sentence, found[sentence.text]) for sentence in test]

    tag = partial(pipeline("ner", "dslim/bert-base-NER", aggregation_strategy="first", device="cpu"), batch_size=8)
    return Entry("Hugging Face pipeline", False, spans, tag, slow=True)


def measure(entries, test):
    """Each one's test F1, and its tokens a second from raw text with a sentence to an input."""
    texts = [sentence.text for sentence in test]
    inputs = [texts[::FEW] if entry.slow else texts for entry in entries]
    for entry in entries:
        entry.tag(texts[:5])
    times = seconds(*(partial(entry.tag, own) for entry, own in zip(entries, inputs, strict=True)), repeats=3)
    for entry, own, time in zip(entries, inputs, times, strict=True):
        found = [[semicrf.Span(*span) for span in spans] for spans in entry.spans(test)]
        yield entry, 100 * semicrf.evaluate([s.spans for s in test], found).f1, len(" ".join(own).split()) / time


def plot(results, path):
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "semicrf", "font.size": 9}
    figure, axes = plt.subplots(figsize=(8, 4.5), layout="constrained")
    for ours, name, style in (
        (True, "semicrf", {"color": "#0072b2"}),
        (False, "peers", {"color": "#d55e00", "marker": "s"}),
    ):
        axes.scatter(
            *zip(*((speed, f1) for entry, f1, speed in results if entry.ours == ours), strict=True), label=name, **style
        )
    for entry, f1, speed in results:
        name = entry.name.replace("`", "")
        text = name if name.startswith("linear") else name.rpartition(", ")[2]
        offset, side = {"exported": ((0, -13), "center"), "--int8": ((6, -3), "left")}.get(text, ((0, 6), "center"))
        axes.annotate(text, (speed, f1), offset, textcoords="offset points", ha=side)
    axes.set(xscale="log", xlabel="tokens a second", ylabel="test F1")
    axes.margins(0.14)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--vectors", help="GloVe 100d")
    parser.add_argument("--cnn", help="a trained cnn-blstm-hscrf")
    parser.add_argument("--spacy", help="a trained spaCy pipeline")
    parser.add_argument("--bert", help="a model trained with --encoder google-bert/bert-base-cased")
    parser.add_argument("--plot", type=Path, help="the SVG file to write")
    given = parser.parse_args()
    torch.set_num_threads(2)
    with tempfile.TemporaryDirectory() as temporary:
        chosen = [*linear_and_crfsuite(given, Path(temporary))]
        chosen += versions("`cnn-blstm-hscrf`", given.cnn) if given.cnn else []
        chosen += [of_spacy(given.spacy)] if given.spacy else []
        chosen += [*versions("`bert-base-cased`", given.bert, slow=True), of_pipeline()] if given.bert else []
        measured = list(measure(chosen, semicrf.read(files(given, "conll2003")[2])))
    heading("model", "test F1", "tokens a second")
    for one, score, tokens in measured:
        row(one.name, score, f"{tokens:,.0f}")
    if given.plot:
        plot(measured, given.plot)
