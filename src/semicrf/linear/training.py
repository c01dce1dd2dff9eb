"""Trains the `linear` model, and tries it on text that it has not seen."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import numpy as np
from numpy.typing import NDArray

from semicrf.formats.vectors import WordVectors
from semicrf.lattice.arrays import Ints
from semicrf.linear.learner import Examples, Learner, pieces_of
from semicrf.linear.lexicon import FOLDS
from semicrf.linear.model import LinearModel, require_cpu
from semicrf.linear.scoring import Weights, score
from semicrf.linear.space import FeatureSpace
from semicrf.linear.state import Rates
from semicrf.tagging.corpus import Corpus
from semicrf.tagging.decoding import Decoding
from semicrf.tagging.options import Options, Progress, Trained
from semicrf.tagging.tuning import Trial, choose_bonus, choose_decoding
from semicrf.threads import meanwhile

RATES = Rates()
_USUAL_FEATURES = 50  # of a token
EPOCHS = 8
# With dev data, training goes on past those until this many have brought no gain.
_PATIENCE, _MOST_EPOCHS = 4, 30
# Without it, brief extra trainings each hold out a fifth of the corpus, until they have held out this many spans.
_TRIAL_SPANS, _TRIAL_EPOCHS, _FOLDS_IN_A_TRIAL = 1000, 4, 2
# For when there is too little to go on. The margin makes the scores too sure of themselves.
_DECODING = Decoding(temperature=3.0)

Snapshot = tuple[Ints, Weights]  # each feature's row, and the weights


def _trial(snapshot: Snapshot, examples: Examples, firsts: Ints, lengths: Ints) -> Trial:
    (rows, weights), (gold, features, clues, vectors) = snapshot, examples
    features = features._replace(of_words=rows[features.of_words], of_tokens=rows[features.of_tokens])
    clues = clues and clues._replace(tokens=clues.tokens._replace(numbers=rows[clues.tokens.numbers]))
    return Trial([score(weights, features, clues, vectors, firsts, lengths, len(gold.named), len(gold.labels))], gold)


def _fit(learner: Learner, options: Options) -> Snapshot:
    epochs = options.epochs or EPOCHS
    for epoch in range(1, epochs + 1):
        options.report(Progress(epoch, epochs, learner.epoch(), None))
    return learner.weights()


def _fit_to_dev(learner: Learner, options: Options, try_on_dev: Callable[[Snapshot], Trial]) -> Snapshot:
    epoch, last, best = 0, options.epochs or EPOCHS, -1.0
    while epoch < last:
        epoch, loss, snapshot = epoch + 1, learner.epoch(), learner.weights()
        _, f1 = choose_bonus([try_on_dev(snapshot)])
        if f1 > best:
            last = options.epochs or min(max(last, epoch + _PATIENCE), _MOST_EPOCHS)
        if f1 >= best:
            best, kept = f1, snapshot
        options.report(Progress(epoch, last, loss, f1))
    return kept


def _rates_for_clues(examples: Examples) -> Rates:
    """The fewer features a token has, the further each must move, and the fewer can be spared for dropout."""
    each = len(examples.clues.tokens.numbers if examples.clues else ()) / len(examples.corpus.ends) + 1
    dropped = (1 - RATES.keep) * min(2 * each / _USUAL_FEATURES, 1)
    return RATES._replace(token=RATES.token * (_USUAL_FEATURES / each) ** 0.5, keep=1 - dropped)


def _fifths(corpus: Corpus, firsts: Ints, folds: Ints) -> Iterator[NDArray[np.bool_]]:
    """Which pieces each trial holds out."""
    pieces, tried = firsts.searchsorted(corpus.span_starts(), "right") - 1, 0
    for fold in range(0, 0 if corpus.partial else FOLDS, _FOLDS_IN_A_TRIAL):
        held = (folds >= fold) & (folds < fold + _FOLDS_IN_A_TRIAL)
        if held.any() and not held.all() and tried < _TRIAL_SPANS:
            tried += int(held[pieces].sum())
            yield held


class _Trials:
    """Threads that `run` share them, and the one that finishes the last chooses the decoding."""

    def __init__(self, trials: list[Callable[[], Trial]], default: Decoding) -> None:
        self._waiting, self._count, self.decoding = enumerate(trials), len(trials), default
        self._done: dict[int, Trial] = {}
        self._finished = count(1)

    def run(self) -> None:
        for index, trial in self._waiting:
            self._done[index] = trial()
            if next(self._finished) == self._count:
                self.decoding = choose_decoding([self._done[at] for at in range(self._count)], self.decoding)


def train(corpus: Corpus, dev: Corpus | None, given: WordVectors | None, options: Options) -> Trained:
    require_cpu(options.device)
    old = options.start.model if options.start and isinstance(options.start.model, LinearModel) else None
    firsts, lengths = pieces_of(corpus)
    folds = firsts * FOLDS // len(corpus.batch.tokens)
    space = FeatureSpace(corpus, folds.repeat(lengths), given, old, options.only_clues)
    rates = _rates_for_clues(space.examples) if options.only_clues else RATES
    default = options.start.decoders["hscrf"] if options.start else _DECODING

    def new_learner(firsts: Ints, lengths: Ints) -> Learner:
        return space.learner(rates, options.seed, firsts, lengths)

    def try_without(held: NDArray[np.bool_]) -> Trial:
        quietly = options._replace(epochs=_TRIAL_EPOCHS, report=lambda _: None)
        snapshot = _fit(new_learner(firsts[~held], lengths[~held]), quietly)
        return _trial(snapshot, space.examples, firsts[held], lengths[held])

    if dev is None:
        trials = _Trials([partial(try_without, held) for held in _fifths(corpus, firsts, folds)], default)
        elsewhere = meanwhile(trials.run, options.threads)
        snapshot = _fit(new_learner(firsts, lengths), options)
        trials.run()
        elsewhere()
        decoding = trials.decoding
    else:
        try_on_dev = partial(_trial, examples=space.read(dev), firsts=dev.batch.firsts, lengths=dev.batch.lengths)
        snapshot = _fit_to_dev(new_learner(firsts, lengths), options, try_on_dev)
        decoding = choose_decoding([try_on_dev(snapshot)], default)
    return Trained(LinearModel(corpus.labels, space.saved(*snapshot)), {"hscrf": decoding})
