"""What a neural model's output layer costs in training, and how fast the models tag, on CoNLL-2003 and two threads."""

import contextlib
import time
from statistics import median
from unittest import mock

import torch
from common import argument_parser, files, heading, row, seconds

import semicrf
from semicrf.schemes import Scheme, to_tags


class Softmax(torch.nn.Module):
    """A classifier over BIOES tags, to stand where HSCRF does."""

    caps, twins = None, 1

    def __init__(self, size, labels, max_length, outside):
        super().__init__()
        self.tags = {
            tag: index for index, tag in enumerate(["O", *(f"{p}-{y}" for y in range(labels - 1) for p in "BIES")])
        }
        self.scores = torch.nn.Linear(size, len(self.tags))

    def forward(self, states, spans, lengths, **_):
        rows = [
            to_tags(((a, b, str(y)) for a, b, y in own), n, Scheme.BIOES) for own, n in zip(spans, lengths, strict=True)
        ]
        gold = torch.tensor(
            [[self.tags[tag] for tag in tags] + [-100] * (states.shape[1] - len(tags)) for tags in rows]
        )
        return torch.nn.functional.cross_entropy(
            self.scores(states).flatten(0, 1), gold.flatten(), reduction="sum"
        ) / len(rows)


class EpochOver(Exception):
    pass


def epoch(train, vectors, model):
    """The time from the end of the first step to just before the epoch's end, where dev data would be tagged."""
    times = []

    def follow(now):
        times.append(time.perf_counter())
        if now.epochs_done > 0.995:
            raise EpochOver

    with contextlib.suppress(EpochOver):
        semicrf.train(train, train[:99], model, vectors=vectors, threads=2, progress=follow)
    return times[-1] - times[0]


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--vectors", required=True, help="GloVe 100d")
    given = parser.parse_args()
    torch.set_num_threads(2)
    train, _, test = map(semicrf.read, files(given, "conll2003"))
    ours, plain = [], []
    for _ in range(3):
        ours.append(epoch(train, given.vectors, "cnn-blstm-hscrf"))
        with mock.patch("semicrf.neural.network.HSCRF", Softmax):
            plain.append(epoch(train, given.vectors, "cnn-blstm-hscrf"))
    heading("an epoch under HSCRF", "under a softmax", "ratio")
    row(f"{median(ours):.1f} s", f"{median(plain):.1f} s", median(ours) / median(plain))
    heading("model", "tagging, with probabilities")
    for model in ("cnn-blstm-hscrf", "cnn-blstm-jnt", "lm-blstm-jnt"):
        tagger = semicrf.train(train[:500], None, model, vectors=given.vectors, epochs=3)
        (taken,) = seconds(lambda tagger=tagger: list(tagger.tag_many(test)), repeats=3)
        row(f"`{model}`", f"{sum(map(len, test)) / taken / 1000:.0f}k tokens/s")
