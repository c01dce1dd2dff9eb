"""Reading and scoring against SeqScore and seqeval, and raw text against gold tokens."""

import logging
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from common import argument_parser, files, heading, row, seconds
from seqeval.metrics import classification_report

import semicrf
from semicrf.evaluation import analyse
from semicrf.formats.writers import as_columns
from semicrf.schemes import Scheme, to_tags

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


def main():
    parser = argument_parser(__doc__)
    parts = ["scoring", "raw-text"]
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    arguments = parser.parse_args()
    logging.getLogger("semicrf").setLevel(logging.ERROR)
    train, _, test = files(arguments, "conll2003")
    tagger = semicrf.train(train)
    with tempfile.TemporaryDirectory() as folder:
        if "scoring" in arguments.only:
            scoring(test, tagger, Path(folder))
        if "raw-text" in arguments.only:
            raw_text(arguments.data)


if __name__ == "__main__":
    main()
