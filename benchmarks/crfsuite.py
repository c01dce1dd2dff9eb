"""The CRFsuite yardstick."""

import importlib.util
import sys

import pycrfsuite


def yardstick(arguments):
    path = arguments.yardstick or arguments.data.parent / "tools" / "crfsuite_baseline.py"
    specification = importlib.util.spec_from_file_location(path.stem, path)
    sys.modules[path.stem] = module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def train_crfsuite(crfsuite, sentences, algorithm, folder):
    settings = {**crfsuite.PARAMETERS[algorithm], "feature.possible_transitions": True}
    trainer = pycrfsuite.Trainer(algorithm, settings, False)
    for sentence in sentences:
        trainer.append(crfsuite.features(sentence), crfsuite.to_tags(sentence))
    trainer.train(str(folder / "crfsuite"))


def crfsuite_tagger(crfsuite, folder):
    """The model last trained there, as a function from token lists to spans."""
    tagger = pycrfsuite.Tagger()
    tagger.open(str(folder / "crfsuite"))
    return lambda rows: [crfsuite.to_spans(tagger.tag(crfsuite.features(crfsuite.Sentence(row, [])))) for row in rows]
