"""What the benchmarks share: the corpora, the CRFsuite yardstick, timing and tables."""

import argparse
import importlib.util
import statistics
import sys
import time
from pathlib import Path

import pycrfsuite

# Train, dev and test files, within each corpus's folder.
CORPORA = {
    "conll2003": ("eng.train", "eng.testa", "eng.testb"),
    "conll2002-es": ("esp.train", "esp.testa", "esp.testb"),
    "conll2000": ("train.txt", None, "test.txt"),
    "wnut17": ("wnut17train.conll", "emerging.dev.conll", "emerging.test.annotated"),
    "ncbi-disease": ("train.tsv", "devel.tsv", "test.tsv"),
    "references": ("train.conll", None, "test.conll"),
    "chinese-words": ("train.conll", "dev.conll", "test.conll"),
}


def argument_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder with one folder for each corpus")
    parser.add_argument("--yardstick", type=Path, help="crfsuite_baseline.py; by default in DATA/../tools")
    return parser


def files(arguments, corpus):
    return [name and arguments.data / corpus / name for name in CORPORA[corpus]]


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


def spread(scores):
    return f"{statistics.mean(scores):.2f} ± {statistics.stdev(scores):.2f}"


def seconds(*jobs, repeats=1):
    """The median time of each job. They take turns, so that a busy moment falls on all alike."""
    times = [[] for _ in jobs]
    for _ in range(repeats):
        for job, taken in zip(jobs, times, strict=True):
            began = time.perf_counter()
            job()
            taken.append(time.perf_counter() - began)
    return list(map(statistics.median, times))


def heading(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )
