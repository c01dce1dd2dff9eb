"""Trains the `linear` model, and tries it on text that it has not seen."""

from collections.abc import Callable
from functools import partial

import numpy as np

from semicrf.formats.vectors import WordVectors
from semicrf.lattice.arrays import Floats, Ints
from semicrf.linear.attributes import find_attributes
from semicrf.linear.descent import Rates
from semicrf.linear.features import Extractor, Features, Index
from semicrf.linear.learner import Learner, pieces_of
from semicrf.linear.lexicon import FOLDS, learn_lexicon
from semicrf.linear.model import LinearModel, require_cpu
from semicrf.linear.packing import to_saved
from semicrf.linear.scoring import Weights, score
from semicrf.linear.templates import PARTS, SEGMENT_TEMPLATES, TOKEN_TEMPLATES, compile_templates
from semicrf.linear.vectors import NO_VECTORS, Vectors
from semicrf.linear.words import find_words
from semicrf.tagging.corpus import Corpus
from semicrf.tagging.decoding import Decoding
from semicrf.tagging.options import Options, Progress, Trained
from semicrf.tagging.tuning import Trial, choose_bonus, choose_decoding
from semicrf.threads import meanwhile

RATES = Rates()
_EPOCHS = 8
# With dev data, training goes on past those until this many have brought no gain.
_PATIENCE, _MOST_EPOCHS = 4, 30
# Without it, brief extra trainings each hold out a fifth of the corpus, until they have held out this many spans.
_TRIAL_SPANS, _TRIAL_EPOCHS, _FOLDS_IN_A_TRIAL = 1000, 4, 2
# For when there is too little to go on. The margin makes the scores too sure of themselves.
_DECODING = Decoding(temperature=3.0)

Snapshot = tuple[Ints, Weights]  # each feature's row, and the weights


def _trial(snapshot: Snapshot, features: Features, vectors: Floats, gold: Corpus, firsts: Ints, lengths: Ints) -> Trial:
    rows, weights = snapshot
    features = features._replace(of_words=rows[features.of_words], of_tokens=rows[features.of_tokens])
    return Trial([score(weights, features, vectors, firsts, lengths, len(gold.named), len(gold.labels))], gold)


def _fit(learner: Learner, options: Options) -> Snapshot:
    epochs = options.epochs or _EPOCHS
    for epoch in range(1, epochs + 1):
        options.report(Progress(epoch, epochs, learner.epoch(), None))
    return learner.weights()


def _fit_to_dev(learner: Learner, options: Options, try_on_dev: Callable[[Snapshot], Trial]) -> Snapshot:
    epoch, last, best = 0, options.epochs or _EPOCHS, -1.0
    while epoch < last:
        epoch, loss, snapshot = epoch + 1, learner.epoch(), learner.weights()
        _, f1 = choose_bonus([try_on_dev(snapshot)])
        if f1 > best:
            last = options.epochs or min(max(last, epoch + _PATIENCE), _MOST_EPOCHS)
        if f1 >= best:
            best, kept = f1, snapshot
        options.report(Progress(epoch, last, loss, f1))
    return kept


def train(corpus: Corpus, dev: Corpus | None, given: WordVectors | None, options: Options) -> Trained:
    require_cpu(options.device)
    batch, table = corpus.batch, None if given is None else Vectors.of(given)
    firsts, lengths = pieces_of(corpus)
    folds = firsts * FOLDS // len(batch.tokens)
    token_folds = folds.repeat(lengths)
    words = find_words(batch)
    lexicon = learn_lexicon(corpus, words, token_folds)
    nothing = np.empty((0, 1 + PARTS), np.int64)
    templates = (compile_templates(TOKEN_TEMPLATES), compile_templates(SEGMENT_TEMPLATES))
    extractor = Extractor(templates, Index.of(nothing, room=5 * len(batch.tokens)), Index.of(nothing))
    span_ends = corpus.ends * (corpus.token_labels < len(corpus.named))
    features = extractor.extract(words, find_attributes(batch, words, lexicon, token_folds), span_ends)
    vectors = table.of_words(words, batch) if table else NO_VECTORS
    new_learner = partial(Learner, corpus, extractor, features, vectors, RATES, options.seed)

    def cross_validate() -> Decoding:
        trials: list[Trial] = []
        for fold in range(0, FOLDS, _FOLDS_IN_A_TRIAL):
            held = (folds >= fold) & (folds < fold + _FOLDS_IN_A_TRIAL)
            if held.any() and not held.all() and sum(trial.wanted() for trial in trials) < _TRIAL_SPANS:
                quietly = options._replace(epochs=_TRIAL_EPOCHS, report=lambda _: None)
                snapshot = _fit(new_learner(firsts[~held], lengths[~held]), quietly)
                trials.append(_trial(snapshot, features, vectors, corpus, firsts[held], lengths[held]))
        return choose_decoding(trials, _DECODING)

    if dev is None:
        chosen = meanwhile(cross_validate, options.threads)
        rows, weights = _fit(new_learner(firsts, lengths), options)
        decoding = chosen()
    else:
        dev_words = find_words(dev.batch)
        try_on_dev = partial(
            _trial,
            features=extractor.extract(dev_words, find_attributes(dev.batch, dev_words, lexicon)),
            vectors=table.of_words(dev_words, dev.batch) if table else NO_VECTORS,
            gold=dev,
            firsts=dev.batch.firsts,
            lengths=dev.batch.lengths,
        )
        rows, weights = _fit_to_dev(new_learner(firsts, lengths), options, try_on_dev)
        decoding = choose_decoding([try_on_dev((rows, weights))], _DECODING)

    by_row = np.empty(len(weights.token), np.int64)
    by_row[rows] = np.arange(len(rows))
    identities = (extractor.token_index.known()[by_row[1:] - 1], extractor.segment_index.known())
    saved = to_saved(corpus.labels, (TOKEN_TEMPLATES, SEGMENT_TEMPLATES), identities, weights, lexicon, words, table)
    return Trained(LinearModel(corpus.labels, saved), {"hscrf": decoding})
