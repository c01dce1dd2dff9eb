"""Test F1 of the linear model with default settings, beside both of CRFsuite's trainers."""

from statistics import mean

from common import CORPORA, argument_parser, files, heading, row, spread
from crfsuite import yardstick

import semicrf

SEEDS = range(3)


def f1(tagger, test, *, documents):
    return 100 * semicrf.evaluate(test, tagger.tag_many(test if documents else [s.tokens for s in test], False)).f1


def compare(arguments, sentences=None):
    crfsuite, gains = yardstick(arguments.yardstick), []
    with_dev = [] if sentences else ["with dev", "gain"]
    heading("corpus", "CRFsuite L-BFGS", "CRFsuite perceptron", "semicrf", "gain", *with_dev)
    for corpus in CORPORA:
        train, dev, test = (path and semicrf.read(path) for path in files(arguments, corpus))
        train = train[:: len(train) // sentences][:sentences] if sentences else train
        plain = [[crfsuite.Sentence(s.tokens, list(map(tuple, s.spans))) for s in part] for part in (train, test)]
        theirs = [crfsuite.run(*plain, algorithm)["f1"] for algorithm in ("lbfgs", "ap")]
        cells = []
        for held_out in [None] if sentences else [None, dev]:
            taggers = [semicrf.train(train, held_out, seed=seed) for seed in SEEDS]
            scores = [f1(tagger, test, documents=held_out is not None) for tagger in taggers]
            cells += [spread(scores), mean(scores) - max(theirs)]
        gains.append(cells[1::2])
        row(corpus, *theirs, *cells)
    row(
        "mean",
        "",
        "",
        *(cell for column in zip(*gains, strict=True) for cell in ("", mean(column))),
    )


def conll(arguments):
    train, dev, test = map(semicrf.read, files(arguments, "conll2003"))
    heading("CoNLL-2003", "each sentence alone", "whole documents")
    settings = {"no dev": {}, "dev": {"dev": dev}}
    if arguments.vectors:
        settings["dev and vectors"] = {"dev": dev, "vectors": arguments.vectors}
    for name, options in settings.items():
        taggers = [semicrf.train(train, seed=seed, **options) for seed in SEEDS]
        row(name, *(spread([f1(tagger, test, documents=whole) for tagger in taggers]) for whole in (False, True)))


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--vectors", help="GloVe 100d")
    given = parser.parse_args()
    conll(given)
    compare(given)
    compare(given, sentences=200)
