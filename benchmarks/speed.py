"""The linear model's time and memory beside CRFsuite's, on two threads, with kernels already compiled."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from common import argument_parser, files, heading, row, seconds
from crfsuite import crfsuite_tagger, train_crfsuite, yardstick

import semicrf

THREADS = 2
# A process of its own runs the command, since a child's peak memory starts at its parent's.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def command(*arguments):
    """Run `semicrf`, and return its peak memory in MB."""
    line = [sys.executable, "-c", PEAK, sys.executable, "-m", "semicrf", *map(str, arguments), f"--threads={THREADS}"]
    return int(subprocess.run(line, check=True, capture_output=True).stdout.split()[-1]) // 1000


def compare(arguments, corpus, folder):
    crfsuite, (train_file, _, test_file) = yardstick(arguments), files(arguments, corpus)
    train, test = semicrf.read(train_file), [sentence.tokens for sentence in semicrf.read(test_file)]
    tagger, plain = semicrf.train(train), crfsuite.read(train_file)
    heading(corpus, "semicrf", "CRFsuite", "ratio")
    (ours,) = seconds(lambda: semicrf.train(train, threads=THREADS), repeats=3)
    for algorithm, name in (("ap", "perceptron"), ("lbfgs", "L-BFGS")):
        (theirs,) = seconds(partial(train_crfsuite, crfsuite, plain, algorithm, folder))
        row(f"training, against its {name}", f"{ours:.2f} s", f"{theirs:.1f} s", f"{theirs / ours:.1f}×")

    peer = crfsuite_tagger(crfsuite, folder)

    def beside(name, inputs, job, repeats=9):
        job()
        ours, theirs = (sum(map(len, inputs)) / time for time in seconds(job, partial(peer, inputs), repeats=repeats))
        row(name, f"{ours / 1000:,.0f}k tokens/s", f"{theirs / 1000:,.0f}k tokens/s", f"{ours / theirs:.1f}×")

    beside("token lists", test, lambda: list(tagger.tag_many(test, False, threads=THREADS)))
    beside("token lists, with probabilities", test, lambda: list(tagger.tag_many(test, threads=THREADS)))
    if corpus != "conll2003":
        return
    texts, short = [" ".join(tokens) for tokens in test], [tokens for tokens in test if len(tokens) == 15] * 10
    whole = [token for tokens in test for token in tokens]
    beside("raw text, with probabilities", test, lambda: list(tagger.tag_many(texts, threads=THREADS)))
    beside("`tag` on 15 tokens, with probabilities", short, lambda: [tagger.tag(tokens) for tokens in short])
    beside("`tag` on the test set as one sentence, with probabilities", [whole], lambda: tagger.tag(whole))

    model, source = folder / "model", folder / "text"
    source.write_text("\n".join(texts * 20), encoding="utf-8")
    peaks = [command("train", train_file, "--output", model), command("tag", model, source, "--output", folder / "out")]
    beside(
        "`semicrf tag`, a million tokens of raw text to JSON Lines",
        test * 20,
        lambda: command("tag", model, source, "-o", folder / "out"),
        3,
    )
    size = sum(file.stat().st_size for file in model.iterdir()) / 1e6
    print(f"\nModel: {size:.1f} MB. Peak memory: {peaks[0]} MB in `semicrf train`, {peaks[1]} MB in `semicrf tag`.")


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--corpora", nargs="+", default=["conll2003", "references", "chinese-words"])
    given = parser.parse_args()
    for name in given.corpora:
        with tempfile.TemporaryDirectory() as temporary:
            compare(given, name, Path(temporary))
