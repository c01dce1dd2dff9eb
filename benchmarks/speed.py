"""The linear model's time and memory beside CRFsuite's, on two threads, with kernels already compiled."""

import tempfile
from collections import deque
from functools import partial
from pathlib import Path

from common import SEMICRF, Command, argument_parser, duration, files, heading, row, seconds
from crfsuite import crfsuite_tagger, train_crfsuite, yardstick

import semicrf

THREADS = 2


def compare(arguments, corpus, folder):
    crfsuite, (train_file, _, test_file) = yardstick(arguments.yardstick), files(arguments, corpus)
    train, test = semicrf.read(train_file), [sentence.tokens for sentence in semicrf.read(test_file)]
    tagger = semicrf.train(train)
    heading(corpus, "semicrf", "CRFsuite", "ratio")
    (ours,) = seconds(lambda: semicrf.train(train, threads=THREADS), repeats=3)
    for algorithm, name in (("ap", "perceptron"), ("lbfgs", "L-BFGS")):
        (theirs,) = seconds(partial(train_crfsuite, crfsuite, train, algorithm, folder / "crfsuite"))
        row(f"training, against its {name}", duration(ours), duration(theirs), f"{theirs / ours:.1f}×")

    def tag(probabilities):
        deque(tagger.tag_many(test, probabilities, threads=THREADS), maxlen=0)

    peer = partial(crfsuite_tagger(crfsuite, folder / "crfsuite"), test)
    for name, probabilities in (("tagging", False), ("with probabilities", True)):
        tag(probabilities)
        ours, theirs = (sum(map(len, test)) / time for time in seconds(partial(tag, probabilities), peer, repeats=9))
        row(name, f"{ours / 1000:,.0f}k tokens/s", f"{theirs / 1000:,.0f}k tokens/s", f"{ours / theirs:.1f}×")
    peak = Command(*SEMICRF, "train", train_file, "--output", model := folder / "model", "--threads", THREADS).peak()
    size = sum(file.stat().st_size for file in model.iterdir()) / 1e6
    print(f"\nModel: {size:.1f} MB. Peak memory in `semicrf train`: {peak:.0f} MB.")


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--corpora", nargs="+", default=["conll2003", "references", "chinese-words"])
    given = parser.parse_args()
    for name in given.corpora:
        with tempfile.TemporaryDirectory() as temporary:
            compare(given, name, Path(temporary))
