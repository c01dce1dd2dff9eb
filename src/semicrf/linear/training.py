"""Trains the `linear` model."""

import numpy as np

from semicrf.formats.vectors import WordVectors
from semicrf.linear.attributes import find_attributes
from semicrf.linear.descent import Rates
from semicrf.linear.features import Extractor, Index
from semicrf.linear.learner import Learner
from semicrf.linear.lexicon import folds_of, learn_lexicon
from semicrf.linear.model import LinearModel, to_saved
from semicrf.linear.scoring import score
from semicrf.linear.templates import PARTS, SEGMENT_TEMPLATES, TOKEN_TEMPLATES, compile_templates
from semicrf.linear.vectors import NO_VECTORS, Vectors
from semicrf.linear.words import find_words
from semicrf.tagging.corpus import Corpus
from semicrf.tagging.decoding import choose_bonus
from semicrf.tagging.options import Options, Progress

EPOCHS = 8
RATES = Rates()
# With dev data, training goes on past EPOCHS until this many have brought no gain.
_PATIENCE, _MOST_EPOCHS = 4, 30
# The margin makes the scores too sure of themselves. Dev data, where there is some, sets its own temperature.
TEMPERATURE = 3.0


def train(corpus: Corpus, dev: Corpus | None, given: WordVectors | None, options: Options) -> LinearModel:
    seed, epochs, _, report = options
    batch, vectors = corpus.batch, None if given is None else Vectors.of(given)
    words = find_words(batch)
    lexicon = learn_lexicon(corpus, words)
    nothing = np.empty((0, 1 + PARTS), np.int64)
    templates = (compile_templates(TOKEN_TEMPLATES), compile_templates(SEGMENT_TEMPLATES))
    extractor = Extractor(templates, Index.of(nothing, room=5 * len(batch.tokens)), Index.of(nothing))
    span_ends = corpus.ends * (corpus.token_labels < len(corpus.named))
    features = extractor.extract(words, find_attributes(batch, words, lexicon, folds_of(batch)), span_ends)
    learner = Learner(
        corpus, extractor, features, vectors.of_words(words, batch) if vectors else NO_VECTORS, RATES, seed
    )

    if dev is None:
        for epoch in range(1, (epochs or EPOCHS) + 1):
            report(Progress(epoch, epochs or EPOCHS, learner.epoch(), None))
        rows, weights = learner.weights()
    else:
        dev_words = find_words(dev.batch)
        dev_features = extractor.extract(dev_words, find_attributes(dev.batch, dev_words, lexicon))
        dev_vectors = vectors.of_words(dev_words, dev.batch) if vectors else NO_VECTORS
        epoch, last, best = 0, epochs or EPOCHS, -1.0
        while epoch < last:
            epoch, loss = epoch + 1, learner.epoch()
            new_rows, new_weights = learner.weights()
            seen = dev_features._replace(
                of_words=new_rows[dev_features.of_words], of_tokens=new_rows[dev_features.of_tokens]
            )
            _, f1 = choose_bonus(
                score(new_weights, seen, dev_vectors, dev.batch, len(corpus.named), len(corpus.labels)), dev
            )
            if f1 > best:
                last = epochs or min(max(last, epoch + _PATIENCE), _MOST_EPOCHS)
            if f1 >= best:
                best, rows, weights = f1, new_rows, new_weights
            report(Progress(epoch, last, loss, f1))

    by_row = np.empty(len(weights.token), np.int64)
    by_row[rows] = np.arange(len(rows))
    identities = (extractor.token_index.known()[by_row[1:] - 1], extractor.segment_index.known())
    del learner, features, extractor
    saved = to_saved(corpus.labels, (TOKEN_TEMPLATES, SEGMENT_TEMPLATES), identities, weights, lexicon, words, vectors)
    return LinearModel(corpus.labels, saved)
