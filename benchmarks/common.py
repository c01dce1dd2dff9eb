"""What the benchmarks share: the corpora, timing and tables."""

import argparse
import statistics
import time
from pathlib import Path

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
