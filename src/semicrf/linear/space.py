"""The features of a training corpus, which take in those of the model that training goes on from."""

import numpy as np

from semicrf.formats.vectors import WordVectors
from semicrf.knowledge.clues import Numbering
from semicrf.lattice.arrays import Ints
from semicrf.linear.attributes import find_attributes
from semicrf.linear.clues import ClueNumbering
from semicrf.linear.features import Extractor, Index
from semicrf.linear.learner import Examples, Learner, Shape
from semicrf.linear.lexicon import learn_lexicon
from semicrf.linear.model import LinearModel
from semicrf.linear.packing import to_saved
from semicrf.linear.scoring import Weights
from semicrf.linear.state import Rates
from semicrf.linear.templates import BIAS, PARTS, SEGMENT_TEMPLATES, TOKEN_TEMPLATES, compile_templates
from semicrf.linear.vectors import NO_VECTORS, Vectors
from semicrf.linear.words import find_words
from semicrf.storage import Saved
from semicrf.tagging.corpus import Corpus


class FeatureSpace:
    """`folds` gives each token's tenth of the corpus. An `old` model's features and clues keep their order."""

    def __init__(
        self, corpus: Corpus, folds: Ints, vectors: WordVectors | None, old: LinearModel | None, only_clues: bool
    ) -> None:
        batch, self._old = corpus.batch, old
        self._vectors = old.vectors if old else None if vectors is None else Vectors.of(vectors)
        chosen: list[tuple[str, ...]] = [("bias",), ("length",)] if only_clues else [TOKEN_TEMPLATES, SEGMENT_TEMPLATES]
        self._templates = old.templates if old else chosen
        self._words = words = find_words(batch)
        self._lexicon = learn_lexicon(corpus, words, folds, old.lexicon if old else None)
        known = old.extractor.identities() if old else [np.empty((0, 1 + PARTS), np.int64)] * 2
        compiled = compile_templates(self._templates[0]), compile_templates(self._templates[1])
        self._extractor = Extractor(compiled, Index.of(known[0], room=5 * len(batch.tokens)), Index.of(known[1]))
        span_ends = corpus.ends * (corpus.token_labels < len(corpus.named))
        features = self._extractor.learn(words, find_attributes(batch, words, self._lexicon, folds), span_ends)

        names = [list(numbering.names) for numbering in old.clues.numberings] if old else [[], []]
        for own, clues in zip(names, batch.clues or (), strict=False):
            own += clues.names
        firsts = [len(identities) + 1 for identities in self._extractor.identities()]
        self._clues = ClueNumbering(list(map(Numbering, names)), firsts)
        dense = self._vectors.of_words(words, batch) if self._vectors else NO_VECTORS
        self.examples = Examples(corpus, features, self._clues.scale_to(batch), dense)

    def read(self, dev: Corpus) -> Examples:
        words = find_words(dev.batch)
        features = self._extractor.extract(words, find_attributes(dev.batch, words, self._lexicon))
        dense = self._vectors.of_words(words, dev.batch) if self._vectors else NO_VECTORS
        return Examples(dev, features, self._clues.of(dev.batch), dense)

    def learner(self, rates: Rates, seed: int, firsts: Ints, lengths: Ints) -> Learner:
        """One that trains on those pieces."""
        templates, clues = self._extractor.templates[0], self._clues
        own_templates = int(((templates.needs == BIAS) & (templates.anchored[:, 0] == 0)).sum())
        learner = Learner(
            self.examples, Shape(clues.ends[0], clues.ends[1], own_templates), rates, seed, firsts, lengths
        )
        if old := self._old:
            numbers, matrices = [], [old.weights.token.copy(), old.weights.segment.copy()]
            for at, (first, end) in enumerate(zip(old.clues.firsts, old.clues.ends, strict=True)):
                numbers.append(np.append(np.arange(first), clues.firsts[at] + np.arange(end - first)))
                matrices[at][first:] *= clues.scales[at][: end - first, None]
            learner.start_from(old.weights._replace(token=matrices[0], segment=matrices[1]), old.labels, *numbers)
        return learner

    def saved(self, rows: Ints, weights: Weights) -> Saved:
        by_row = np.zeros(len(weights.token), np.int64)
        by_row[rows] = np.arange(len(rows))
        return to_saved(
            self.examples.corpus.labels,
            self._templates,
            self._extractor.identities(),
            (by_row, np.arange(len(weights.segment))),
            self._clues,
            weights,
            self._lexicon,
            self._words,
            self._old.strings if self._old else [],
            self._vectors,
        )
