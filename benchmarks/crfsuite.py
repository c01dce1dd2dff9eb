"""The CRFsuite yardstick. As a script, it is the least program that does what `semicrf train` or `semicrf tag` does."""

import importlib.util
import json
import sys
from pathlib import Path

import pycrfsuite


def yardstick(path):
    specification = importlib.util.spec_from_file_location(path.stem, path)
    sys.modules[path.stem] = module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def train_crfsuite(crfsuite, sentences, algorithm, model):
    settings = {**crfsuite.PARAMETERS[algorithm], "feature.possible_transitions": True}
    trainer = pycrfsuite.Trainer(algorithm, settings, False)
    for sentence in sentences:
        plain = crfsuite.Sentence(sentence.tokens, sentence.spans)
        trainer.append(crfsuite.features(plain), crfsuite.to_tags(plain))
    trainer.train(str(model))


def crfsuite_tagger(crfsuite, model):
    """A function from token lists to spans."""
    tagger = pycrfsuite.Tagger()
    tagger.open(str(model))
    return lambda rows: [crfsuite.to_spans(tagger.tag(crfsuite.features(crfsuite.Sentence(row, [])))) for row in rows]


def feature_dicts(crfsuite, sentence):
    """The yardstick's features, as a dict for each token."""
    found = crfsuite.features(crfsuite.Sentence(sentence.tokens, []))
    return [{name: value if sign else True for name, sign, value in (f.partition("=") for f in own)} for own in found]


def _tag_file(crfsuite, model, source, output):
    """The source has a sentence on each line, with spaces between its tokens."""
    tag = crfsuite_tagger(crfsuite, model)
    with source.open(encoding="utf-8") as lines, output.open("w", encoding="utf-8") as file:
        for line in lines:
            print(json.dumps({"text": line, "spans": tag([line.split()])[0]}), file=file)


if __name__ == "__main__":
    module, *paths = map(Path, sys.argv[2:])
    module = yardstick(module)
    if sys.argv[1] == "train":
        train_crfsuite(module, module.read(paths[0]), "ap", paths[1])
    else:
        _tag_file(module, *paths)
