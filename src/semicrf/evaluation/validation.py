"""Cross-validation."""

import heapq
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from semicrf.errors import InputError
from semicrf.evaluation.analysis import Analysis, analyse, seen_and_unseen
from semicrf.evaluation.pairs import paired
from semicrf.evaluation.scores import evaluation_of, total_of
from semicrf.spans import Sentence

Predict = Callable[[list[Sentence], list[Sentence]], Iterable[Sentence]]


def folds(sentences: Sequence[Sentence], count: int, seed: int = 0) -> Iterator[tuple[list[Sentence], list[Sentence]]]:
    """For each fold, the sentences to train on and those held out, in their order. A document is never divided."""
    members: dict[object, list[int]] = {}
    for index, sentence in enumerate(sentences):
        members.setdefault((index,) if sentence.document is None else sentence.document, []).append(index)
    if not 2 <= count <= len(members):
        raise InputError(
            f"Cannot make {count} folds. There must be 2 or more, and a document or a lone sentence for each; "
            f"the data has {len(members)}. All that follows one -DOCSTART- line is one document."
        )
    groups = list(members.values())
    random.Random(seed).shuffle(groups)
    fold_of, loads = [0] * len(sentences), [(0, fold) for fold in range(count)]
    for group in groups:
        load, fold = loads[0]
        heapq.heapreplace(loads, (load + sum(len(sentences[index]) + 1 for index in group), fold))
        for index in group:
            fold_of[index] = fold

    def part(fold: int, held_out: bool) -> list[Sentence]:
        return [sentence for sentence, its in zip(sentences, fold_of, strict=True) if (its == fold) == held_out]

    return ((part(fold, False), part(fold, True)) for fold in range(count))


def cross_validate(sentences: Sequence[Sentence], count: int, predict: Predict, seed: int = 0) -> Analysis:
    """Score the predictions of all folds together. `predict(train, held_out)` trains on the one and tags the other."""
    gold, predicted, scores, phrases = list[Sentence](), list[Sentence](), [], []
    for train, held_out in folds(sentences, count, seed):
        found = list(predict(train, held_out))
        pairs = list(paired(held_out, found))
        scores.append(evaluation_of(pairs).f1)
        phrases.append(seen_and_unseen(pairs, train))
        gold += held_out
        predicted += found
    pooled = {name: total_of([each[name] for each in phrases]) for name in phrases[0]}
    return replace(analyse(gold, predicted, seed=seed), phrases=pooled, folds=scores)
