"""Reading and scoring against SeqScore and seqeval, raw text against gold tokens, and how the commands scale."""

import csv
import io
import json
import logging
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from common import argument_parser, files, heading, row, seconds
from seqeval.metrics import classification_report

import semicrf
from semicrf.evaluation import analyse
from semicrf.formats.writers import as_columns
from semicrf.schemes import Scheme, to_tags

# A child's peak memory starts at its parent's, so a small process starts the command.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""
TIMED = """
import logging, sys, time
logging.disable()
gold, predicted = sys.argv[1:]
{}
began = time.perf_counter()
{}
print(time.perf_counter() - began)
"""
OURS = "from semicrf import read; from semicrf.evaluation import analyse, evaluate, resampling; import numpy.random"
SEQSCORE = (
    "from seqscore.conll import LineSpec, score_conll_files",
    "score_conll_files([predicted], gold, 'IOB', 'conlleval', 'utf-8', LineSpec(0, -1), quiet=True, delim=' ', "
    "output_format='pretty', ignore_document_boundaries=False, allow_comment_lines=False)",
)


def scoring(gold_file, tagger, folder):
    gold, predicted_file = semicrf.read(gold_file), folder / "predicted.conll"
    predicted = list(tagger.tag_many(gold))
    predicted_file.write_text("".join(as_columns(predicted, Scheme.IOB1)), "utf-8")
    tags = [[to_tags(sentence.spans, len(sentence)) for sentence in side] for side in (gold, predicted)]

    def in_a_new_process(imports, job):
        output = subprocess.check_output([sys.executable, "-c", TIMED.format(imports, job), gold_file, predicted_file])
        return float(output.split()[-1])

    heading("eng.testb", "seconds", "other tool", "its seconds", "ratio")
    for score in (semicrf.evaluate, analyse):
        ours = OURS, f"{score.__name__}(read(gold), read(predicted))"
        turns = [(in_a_new_process(*ours), in_a_new_process(*SEQSCORE)) for _ in range(7)]
        from_files = map(statistics.median, zip(*turns, strict=True))
        in_memory = seconds(partial(score, gold, predicted), partial(classification_report, *tags), repeats=7)
        for job, other, (mine, its) in (("`read` twice and ", "SeqScore", from_files), ("", "seqeval", in_memory)):
            row(f"{job}`{score.__name__}`", f"{mine:.3f}", other, f"{its:.3f}", mine / its)


def raw_text(data):
    heading("corpus", "F1 on gold tokens", "F1 on raw text")
    for name, train, test, space in (
        ("references", "train.conll", "test.conll", " "),
        ("addresses", "train.xml", "test.xml", " "),
        ("chinese-words", "train.conll", "test.conll", ""),
    ):
        tagger, gold = semicrf.train(data / name / train), semicrf.read(data / name / test)
        gold = [s if s.has_own_text else semicrf.Sentence(s.tokens, s.spans, space.join(s.tokens)) for s in gold]
        sides = ([s.tokens for s in gold], [s.text for s in gold])
        row(name, *(100 * semicrf.evaluate(gold, tagger.tag_many(inputs)).f1 for inputs in sides))


def as_sheet(sentences):
    csv.writer(text := io.StringIO()).writerows([["id", "text"], *enumerate(s.text for s in sentences)])
    return text.getvalue()


def as_records(sentences):
    labels = ([[span.start_char, span.end_char, span.label] for span in s.spans] for s in sentences)
    return "".join(
        json.dumps({"text": s.text, "label": each}) + "\n" for s, each in zip(sentences, labels, strict=True)
    )


def command(*arguments):
    """Its seconds and its peak megabytes."""
    began = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", PEAK, sys.executable, "-m", "semicrf", *arguments])
    return time.perf_counter() - began, float(peak)


def scaling(sentences, tagger, folder):
    tagger.save(model := folder / "model")
    (small := folder / "small.txt").write_text("To Oslo.\n")
    start_up = min(command("tag", model, small)[0] for _ in range(3))
    tokens = sum(map(len, sentences))
    heading("job", f"seconds, {tokens:,} tokens", "ten times as many", "ratio", "peak MB", "ten times as many")
    writers = {"conll": lambda each: "".join(as_columns(each)), "jsonl": as_records, "csv": as_sheet}
    for suffix, write in writers.items():
        paths = [folder / f"{times}.{suffix}" for times in (1, 10)]
        for path, times in zip(paths, (1, 10), strict=True):
            path.write_text(write(sentences * times), "utf-8", newline="")
        if suffix != "csv":
            once, tenfold = seconds(*(partial(semicrf.read, path) for path in paths), repeats=3)
            row(f"`read`, {suffix}", once, tenfold, f"{tenfold / once:.1f}", "", "")
        runs = [command("tag", model, path, "--to", suffix, "--output", os.devnull) for path in paths]
        once, tenfold = (taken - start_up for taken, _ in runs)
        row(f"`tag`, {suffix}, less start-up", once, tenfold, f"{tenfold / once:.1f}", *(round(mb) for _, mb in runs))


def main():
    parser = argument_parser(__doc__)
    parts = ["scoring", "raw-text", "scaling"]
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    arguments = parser.parse_args()
    logging.getLogger("semicrf").setLevel(logging.ERROR)
    train, _, test = files(arguments, "conll2003")
    sentences = semicrf.read(train)
    tagger = semicrf.train(sentences)
    with tempfile.TemporaryDirectory() as folder:
        if "scoring" in arguments.only:
            scoring(test, tagger, Path(folder))
        if "raw-text" in arguments.only:
            raw_text(arguments.data)
        if "scaling" in arguments.only:
            scaling(sentences, tagger, Path(folder))


if __name__ == "__main__":
    main()
