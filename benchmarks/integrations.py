"""The scikit-learn estimator and the built-in `addresses`, each beside the library that it stands in for."""

import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import pycrfsuite
import sklearn_crfsuite
import usaddress
from common import argument_parser, files, heading, row, seconds
from crfsuite import feature_dicts, yardstick

import semicrf
from semicrf.evaluation.validation import folds
from semicrf.integrations.sklearn import CRF
from semicrf.schemes import split_tag, to_spans, to_tags

sys.path.append(str(Path(__file__).parent.parent / "scripts"))
import build_models


def estimator(arguments):
    crfsuite, (train, _, test) = yardstick(arguments.yardstick), map(semicrf.read, files(arguments, "conll2003"))
    X, new = ([feature_dicts(crfsuite, sentence) for sentence in part] for part in (train, test))
    y, gold = [to_tags(s.spans, len(s)) for s in train], [sentence.spans for sentence in test]
    CRF().fit(X[:99], y[:99]).predict(new)
    usual = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "all_possible_transitions": True}
    models = {
        "semicrf": CRF(),
        "sklearn-crfsuite, L-BFGS": sklearn_crfsuite.CRF("lbfgs", **usual),
        "sklearn-crfsuite, perceptron": sklearn_crfsuite.CRF("ap", max_iterations=15, all_possible_transitions=True),
    }
    fitting = seconds(*(partial(model.fit, X, y) for model in models.values()))
    predicting = seconds(*(partial(model.predict, new) for model in models.values()), repeats=7)
    heading("CoNLL-2003", "`fit`", "`predict`", "test F1")
    for (name, model), *times in zip(models.items(), fitting, predicting, strict=True):
        f1 = semicrf.evaluate(gold, [to_spans(list(map(split_tag, tags))) for tags in model.predict(new)]).f1
        row(name, f"{times[0]:.1f} s", f"{1000 * times[1]:.0f} ms", 100 * f1)


def word_labels(sentence):
    """The label of each stretch of letters and digits, which no way of splitting changes."""
    spans = sentence.located(sentence.spans)
    return [span.label for span in spans for _ in re.findall(r"\w+", span.text)]


def of_usaddress(pairs):
    return [label for token, label in pairs for _ in re.findall(r"\w+", token)]


def usaddress_recipe(train, test):
    """As parserator trains it."""
    trainer, tagger = pycrfsuite.Trainer(verbose=False), pycrfsuite.Tagger()
    trainer.set_params({"c1": 0.1, "c2": 0.01, "feature.minfreq": 0})
    for sentence in train:
        trainer.append(
            usaddress.tokens2features(sentence.tokens), [tag[2:] for tag in to_tags(sentence.spans, len(sentence))]
        )
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(f"{folder}/model")
        tagger.open(f"{folder}/model")
    return [of_usaddress(zip(s.tokens, tagger.tag(usaddress.tokens2features(s.tokens)), strict=True)) for s in test]


def right(test, found):
    return sum(word_labels(sentence) == labels for sentence, labels in zip(test, found, strict=True))


def address_folds(arguments):
    data, ours, theirs = build_models.distinct(semicrf.read(arguments.data / "addresses" / "train.xml")), 0, 0
    for train, test in folds(data, 5):
        ours += right(test, map(word_labels, build_models.trained(train).tag_many(s.text for s in test)))
        theirs += right(test, usaddress_recipe(train, test))
    heading("addresses wholly right", "semicrf", "usaddress")
    row(f"five folds of {len(data):,}", f"{ours / len(data):.1%}", f"{theirs / len(data):.1%}")


def address_test(arguments):
    train, test = (semicrf.read(arguments.data / "addresses" / name) for name in ("train.xml", "test.xml"))
    seen, tagger = {sentence.text for sentence in train}, semicrf.load("addresses")
    test = [sentence for sentence in test if sentence.text not in seen]
    heading(f"{len(test)} test addresses", "semicrf", "usaddress")
    changes = {"as they are": str, "without commas": lambda text: text.replace(",", " "), "in lower case": str.lower}
    for name, change in changes.items():
        texts = [change(sentence.text) for sentence in test]
        ours, theirs = map(word_labels, tagger.tag_many(texts)), map(of_usaddress, map(usaddress.parse, texts))
        row(name, right(test, ours), right(test, theirs))


def references(arguments):
    test, tagger = semicrf.read(files(arguments, "references")[2]), semicrf.load("references")
    heading("references, test F1", *build_models.CHANGES)
    changed = (
        [build_models.changed(sentence, change) for sentence in test] for change in build_models.CHANGES.values()
    )
    row("", *(100 * semicrf.evaluate(own, tagger.tag_many(own)).f1 for own in changed))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (estimator, address_folds, address_test, references)}
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    given = parser.parse_args()
    for name in given.parts:
        parts[name](given)
