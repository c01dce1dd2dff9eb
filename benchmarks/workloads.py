"""The inputs of `interfaces.py`, and the models for each, which are trained on first use and kept in a folder."""

import random
import string
import zlib
from functools import cached_property
from itertools import chain

from common import files

import semicrf
from semicrf import Sentence
from semicrf.formats.writers import as_columns

ONE, CORPUS, TENFOLD = SIZES = ("one sentence", "corpus", "ten times")
LABELS, LONG, UNSPACED, UNSEEN = UNTUNED = ("100 labels", "spans of 200", "unspaced", "unseen words")
_FOR_A_NETWORK = 7000  # tokens; only its speed is measured


def respelt(sentences, copy):
    """With a letter put into each word of over three, so that each copy brings new ones."""
    letter = string.ascii_lowercase[copy]
    return [
        Sentence(
            [f"{t[:2]}{letter}{t[2:]}" if len(t) > 3 else t for t in s.tokens],
            s.spans,
            document=s.document and f"{copy} {s.document}",
        )
        for s in sentences
    ]


def _with_100_labels(sentence):
    """Each of the four is split 25 ways, by the span's last word."""
    last = [zlib.crc32(sentence.tokens[end - 1].encode()) % 25 for _, end, _ in sentence.spans]
    return Sentence(sentence.tokens, [(a, b, f"{y}{n}") for (a, b, y), n in zip(sentence.spans, last, strict=True)])


def _with_long_spans(sentences):
    """Rows of 500 tokens of news, each with a quotation of 200."""
    tokens, generator = [token for s in sentences for token in s.tokens if token.isalnum()], random.Random(0)
    for first in range(0, len(tokens) - 500, 500):
        row, start = tokens[first : first + 500], generator.randrange(300)
        row[start], row[start + 199] = "«", "»"
        yield Sentence(row, [(start, start + 200, "QUOTE")])


def _of_unseen_words(sentence, generator):
    words = ("".join(generator.choices(string.ascii_lowercase, k=generator.randint(4, 10))) for _ in sentence.tokens)
    return Sentence([w.title() if t.istitle() else w for w, t in zip(words, sentence.tokens, strict=True)])


class Workload:
    def __init__(self, arguments, name):
        self.arguments, self.name, self.single = arguments, name, name == ONE
        self.folder = arguments.work / (name if name in (LABELS, LONG, UNSPACED) else "news")  # of its models
        self.folder.mkdir(parents=True, exist_ok=True)

    def _read(self, part):
        corpus = "chinese-words" if self.name == UNSPACED else "conll2003"
        sentences = semicrf.read(files(self.arguments, corpus)[part])
        if self.name == LABELS:
            return list(map(_with_100_labels, sentences[:1000]))
        return list(_with_long_spans(sentences)) if self.name == LONG else sentences

    @cached_property
    def train(self):
        return self._read(0)

    @cached_property
    def test(self):
        """For one sentence, these are all that have 15 tokens, to be given one at a time."""
        sentences, generator = self._read(2), random.Random(0)
        if self.name == UNSEEN:
            return [_of_unseen_words(sentence, generator) for sentence in sentences]
        if self.name == ONE:
            return [sentence for sentence in sentences if len(sentence) == 15]
        return sentences * (10 if self.name == TENFOLD else 1)

    @cached_property
    def rows(self):
        return [sentence.tokens for sentence in self.test]

    @cached_property
    def texts(self):
        return list(map(("" if self.name == UNSPACED else " ").join, self.rows))

    @cached_property
    def to_learn(self):
        """What training is timed on: about as many tokens as tagging is."""
        sentences = self.train[: len(self.train) // 4] if self.name in (CORPUS, TENFOLD, LONG) else self.train
        return list(chain(*(respelt(sentences, copy) for copy in range(10)))) if self.name == TENFOLD else sentences

    def kept(self, name, make):
        """The path of a file or model, which `make` writes there unless an earlier run did."""
        if not (path := self.folder / name).exists():
            make(path)
        return path

    def file(self, suffix, pieces):
        return self.kept(f"{self.name}.{suffix}", lambda path: path.write_text("".join(pieces()), "utf-8"))

    def columns(self, part):
        """A CoNLL file of `test` or `to_learn`."""
        sentences = getattr(self, part)[: 1 if self.single else None]
        return self.file(f"{part}.conll", lambda: as_columns(Sentence(s.tokens, s.spans) for s in sentences))

    def linear(self):
        return self.kept("linear", lambda path: semicrf.train(self.train).save(path))

    @cached_property
    def for_a_network(self):
        return self.train[: _FOR_A_NETWORK * len(self.train) // sum(map(len, self.train))]

    def network(self):
        return self.kept(
            "cnn", lambda to: semicrf.train(self.for_a_network, None, "cnn-blstm-hscrf", epochs=5).save(to)
        )

    def exported(self):
        return self.kept("exported", lambda path: semicrf.export(semicrf.load(self.network(), device="cpu")).save(path))
