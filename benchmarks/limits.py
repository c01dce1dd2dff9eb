"""How `linear` scales, what threads give it, and how soon the command starts."""

import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections import deque
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from common import SEMICRF, Command, argument_parser, duration, files, heading, row, seconds
from crfsuite import crfsuite_tagger, train_crfsuite, yardstick
from workloads import respelt

import semicrf
from semicrf.formats.writers import as_columns
from semicrf.tagging.batch import Batch
from semicrf.threads import in_order

consume = partial(deque, maxlen=0)
# Each size runs in a process of its own. In one process, only the smaller would find its memory already paid for.
TIMED = """
import os, sys, time, semicrf
{}
began, user = time.perf_counter(), os.times().user
{}
print(time.perf_counter() - began, os.times().user - user)
"""
ONE_SEQUENCE = TIMED.format(
    "tagger = semicrf.load(sys.argv[1]); tokens = open(sys.argv[2], encoding='utf8').read().split(); tagger.tag('a')",
    "tagger.tag(tokens)",
)
TRAINING = TIMED.format("corpus = semicrf.read(sys.argv[1]); semicrf.train(corpus[:200])", "semicrf.train(corpus)")
NEW_WORDS = """
import collections, sys, semicrf
texts = (" ".join(f"W{n:x}, {n:x}q" for n in range(first, first + 5)) for first in range(0, int(sys.argv[2]) // 3, 5))
collections.deque(semicrf.load(sys.argv[1]).tag_many(texts), maxlen=0)
"""


def as_typed(tokens):
    return re.sub(r" ([,.;:)]|'s\b)", r"\1", " ".join(tokens)).replace("( ", "(")


def beside(name, ours, theirs):
    row(name, duration(ours), duration(theirs), f"{ours / theirs:.1f}× the time")


def faster(name, ours, theirs):
    row(name, duration(ours), duration(theirs), f"{theirs / ours:.2f}× as fast")


def two_sizes(name, commands, repeats):
    turns = [[subprocess.check_output(command.words).split() for command in commands] for _ in range(repeats)]
    for title, times in zip((name, "their user time"), np.median(np.array(turns, float), axis=0).T, strict=True):
        beside(title, *times)
    row("their peak memory", *(f"{command.peak():,.0f} MB" for command in commands), "")


def long_input(given):
    tokens, sources = list(chain.from_iterable(given.million)), {10**6: given.folder / "6", 10**5: given.folder / "5"}
    for size, source in sources.items():
        source.write_text(" ".join(tokens[:size]), "utf-8")
    commands = [Command(sys.executable, "-c", ONE_SEQUENCE, given.model, source) for source in sources.values()]
    two_sizes("`tag` on one sequence of 1,000,000 tokens, against 100,000", commands, 5)


def large_corpus(given):
    sources = {10: given.folder / "10.conll", 1: given.folder / "1.conll"}
    for copies, source in sources.items():
        source.write_text("".join(as_columns(s for copy in range(copies) for s in respelt(given.train, copy))), "utf-8")
    commands = [Command(sys.executable, "-c", TRAINING, source) for source in sources.values()]
    two_sizes("training on ten copies of CoNLL-2003, each with new words, against one", commands, 3)


def stream(given):
    peaks = [Command(sys.executable, "-c", NEW_WORDS, given.model, count).peak() for count in (10**7, 10**6)]
    row("peak memory on 10,000,000 tokens of new words, against 1,000,000", *(f"{mb:,.0f} MB" for mb in peaks), "")


def threads(given):
    tagger = semicrf.load(given.model)
    for name, inputs in (("tokens", given.million[:20_000]), ("raw text", list(map(as_typed, given.million[:20_000])))):
        jobs = [lambda n=n, inputs=inputs: consume(tagger.tag_many(inputs, threads=n)) for n in (2, 1)]
        faster(f"`tag_many` on two threads, against one: {name}", *seconds(*jobs, repeats=15))
    batch = Batch.of([semicrf.Sentence(tokens) for tokens in given.million[:300]])
    jobs = [lambda n=n: consume(in_order(tagger.model.lattices, [batch] * 100, n)) for n in (2, 1)]
    faster("the same for one kernel alone, which is the most that the machine gives", *seconds(*jobs, repeats=15))


def against_crfsuite(given):
    crfsuite, tagger = yardstick(given.yardstick), semicrf.load(given.model)
    train_crfsuite(crfsuite, given.train, "ap", given.folder / "crfsuite")
    peer, short = crfsuite_tagger(crfsuite, given.folder / "crfsuite"), [r for r in given.million if len(r) == 15]
    times = seconds(lambda: consume(map(tagger.tag, short)), partial(peer, short), repeats=9)
    faster("`tag` on 15 tokens, against CRFsuite", *(time / len(short) for time in times))
    (source := given.folder / "text").write_text("\n".join(map(as_typed, given.million)), "utf-8")
    command = Command(*SEMICRF, "tag", given.model, source, "--output", given.folder / "out.jsonl")
    name = (
        f"`semicrf tag`, {sum(map(len, given.million)):,} tokens of raw text to JSON Lines, against CRFsuite in memory"
    )
    faster(name, *seconds(command, partial(peer, given.million), repeats=3))


def start_up(given):
    (source := given.folder / "line").write_text("Barack Obama visited Oslo.\n")
    tag, numba = Command(*SEMICRF, "tag", given.model, source), Command(sys.executable, "-c", "import numba")
    beside("`semicrf tag` on one line, against `import numba`", *seconds(tag, numba, repeats=11))
    example = Path(__file__).parent.parent / "examples" / "ingredients.conll"
    train = Command(*SEMICRF, "train", example, "--output", given.folder / "example")
    os.environ["NUMBA_CACHE_DIR"] = cache = str(given.folder / "cache")
    for name, command in (("`semicrf tag`", tag), ("`semicrf train`", train)):
        forget = partial(shutil.rmtree, cache, ignore_errors=True)
        beside(
            f"the first {name}, which compiles, against `import numba`", *seconds(forget, command, numba, repeats=3)[1:]
        )
    del os.environ["NUMBA_CACHE_DIR"]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (long_input, large_corpus, stream, threads, against_crfsuite, start_up)}
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    given.train = semicrf.read(files(given, "conll2003")[0])
    paths = (
        path
        for corpus in ("conll2003", "conll2002-es", "conll2000", "ncbi-disease")
        for path in files(given, corpus)
        if path
    )
    given.million = [sentence.tokens for path in paths for sentence in semicrf.read(path)]
    with tempfile.TemporaryDirectory() as temporary:
        given.folder, given.model = Path(temporary), Path(temporary, "model")
        semicrf.train(given.train).save(given.model)
        semicrf.load(given.model).tag("Compile it, if need be.")
        heading("", "time or memory", "what it is set against", "")
        for name in given.parts:
            parts[name](given)
