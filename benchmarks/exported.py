"""Exported models on CoNLL-2003's test set, beside spaCy's `ner` and the Hugging Face pipeline, on two threads."""

import spacy
import torch
from common import argument_parser, files, heading, row, seconds
from transformers import pipeline

import semicrf


def versions(folder):
    tagger = semicrf.load(folder, device="cpu")
    return {"PyTorch": tagger, "exported": semicrf.export(tagger), "`--int8`": semicrf.export(tagger, int8=True)}


def f1(test, predicted):
    return 100 * semicrf.evaluate(test, predicted).f1


def compare(name, taggers, test, texts, peers, repeats):
    """Speed is from raw text, a sentence to an input. Each peer is a function of the texts, and its F1."""
    jobs = [lambda tagger=tagger: list(tagger.tag_many(texts)) for tagger in taggers.values()]
    jobs += [lambda tag=tag: tag(texts) for tag, _ in peers.values()]
    for tagger in taggers.values():
        tagger.tag(texts[0])
    speeds = [len(" ".join(texts).split()) / time for time in seconds(*jobs, repeats=repeats)]
    scores = [f1(test, tagger.tag_many(test, False)) for tagger in taggers.values()] + [
        score for _, score in peers.values()
    ]
    heading(name, "test F1", "tokens a second", "against the fastest peer")
    for name, score, speed in zip([*taggers, *peers], scores, speeds, strict=True):
        row(name, score, f"{speed:,.0f}", f"{speed / max(speeds[len(taggers) :]):.1f}×")


def beside_spacy(arguments, test):
    nlp, taggers = spacy.load(arguments.spacy), versions(arguments.cnn)
    docs = nlp.pipe(spacy.tokens.Doc(nlp.vocab, sentence.tokens) for sentence in test)
    score = f1([s.spans for s in test], [[semicrf.Span(e.start, e.end, e.label_) for e in doc.ents] for doc in docs])
    peers = {"spaCy": (lambda texts: list(nlp.pipe(texts)), score)}
    compare("`cnn-blstm-hscrf`", taggers, test, [sentence.text for sentence in test], peers, 3)


def beside_pipeline(arguments, test):
    theirs = pipeline("ner", "dslim/bert-base-NER", aggregation_strategy="first", device="cpu")
    peers = {f"pipeline, batches of {n}": (lambda texts, n=n: theirs(texts, batch_size=n), "") for n in (1, 8)}
    compare("`bert-base-cased`", versions(arguments.bert), test, [sentence.text for sentence in test[::20]], peers, 1)


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--cnn", help="a trained cnn-blstm-hscrf")
    parser.add_argument("--spacy", help="a trained spaCy pipeline, to go with it")
    parser.add_argument("--bert", help="a model trained with --encoder google-bert/bert-base-cased")
    given = parser.parse_args()
    torch.set_num_threads(2)
    sentences = semicrf.read(files(given, "conll2003")[2])
    if given.cnn:
        beside_spacy(given, sentences)
    if given.bert:
        beside_pipeline(given, sentences)
