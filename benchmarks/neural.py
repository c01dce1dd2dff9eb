"""One full run of cnn-blstm-hscrf on CoNLL-2003, on two threads."""

import time

from common import argument_parser, files, heading, row, seconds

import semicrf

if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--vectors", required=True, help="GloVe 100d")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    train, dev, test = map(semicrf.read, files(given, "conll2003"))
    began = time.perf_counter()
    tagger = semicrf.train(train, dev, "cnn-blstm-hscrf", given.seed, vectors=given.vectors, threads=2)
    minutes = (time.perf_counter() - began) / 60
    scores = [100 * semicrf.evaluate(part, tagger.tag_many(part)).f1 for part in (dev, test)]
    (tagging,) = seconds(lambda: list(tagger.tag_many(test)), repeats=3)
    heading("seed", "dev F1", "test F1", "training", "tagging, with probabilities")
    row(given.seed, *scores, f"{minutes:.1f} minutes", f"{sum(map(len, test)) / tagging / 1000:.0f}k tokens/s")
