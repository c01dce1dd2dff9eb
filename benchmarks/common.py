"""What the benchmarks share: the corpora, timing and tables."""

import argparse
import os
import re
import statistics
import subprocess
import sys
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
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
SEMICRF = (Path(sys.executable).with_name("semicrf"),)
# A child's peak memory starts at its parent's, so a small process starts the command.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Command:
    """A job that is a process."""

    def __init__(self, *words):
        self.words = list(map(str, words))

    def __call__(self):
        subprocess.run(self.words, check=True, capture_output=True)

    def peak(self):
        """Run it, and give its peak memory in MB."""
        return (
            int(subprocess.run([sys.executable, "-c", _PEAK, *self.words], check=True, capture_output=True).stdout)
            / 1000
        )


def own_peak():
    """This process's peak memory in MB, on Linux."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


class _Parser(argparse.ArgumentParser):
    def parse_args(self):
        arguments = super().parse_args()
        arguments.yardstick = arguments.yardstick or arguments.data.parent / "tools" / "crfsuite_baseline.py"
        return arguments


def argument_parser(description):
    parser = _Parser(description=description)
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


def duration(taken):
    unit, scale = ("s", 1) if taken >= 1 else ("ms", 1e3) if taken >= 1e-3 else ("µs", 1e6)
    return f"{taken * scale:.{0 if taken * scale >= 100 else 1 if taken * scale >= 10 else 2}f} {unit}"


def heading(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )
