"""The command line. Each job is a whole process."""

import sys
from itertools import islice
from pathlib import Path

from common import SEMICRF, Command
from workloads import CORPUS, LONG, SIZES, TENFOLD, UNSPACED

from races.entry import race
from races.peers import crfsuite_model


def crfsuite_script(work, verb, *paths):
    return Command(sys.executable, Path(__file__).parent.parent / "crfsuite.py", verb, work.arguments.yardstick, *paths)


def text_file(work, suffix, texts):
    return work.file(suffix, lambda: (f"{text}\n" for text in islice(texts, 1 if work.single else None)))


def crfsuite_tagging(work):
    source = text_file(work, "spaced", map(" ".join, work.rows))
    return crfsuite_script(work, "tag", crfsuite_model(work), source, work.folder / "out.jsonl")


@race("command", "`tag`", "a CRFsuite script")
def tag_command(work):
    source = text_file(work, "txt", work.texts)
    yield Command(*SEMICRF, "tag", work.linear(), source, "--output", work.folder / "out.jsonl")
    yield crfsuite_tagging(work)


@race("command", "`evaluate`", "a CRFsuite script that only tags", (CORPUS, TENFOLD))
def evaluate_command(work):
    yield Command(*SEMICRF, "evaluate", work.linear(), work.columns("test"))
    yield crfsuite_tagging(work)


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
