"""Turns constraints, and dictionaries that have no weights, into changes to a lattice."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from semicrf.constraints import Constraint, Forbid, Force, MaxLength, NoBoundary, Only, stretches
from semicrf.errors import InputError
from semicrf.knowledge.dictionary import Dictionary, Phrases
from semicrf.knowledge.matches import longest_matches
from semicrf.knowledge.sources import tokens_left
from semicrf.lattice import inference
from semicrf.lattice.arrays import BEGIN, END, SINGLE, Floats, Parts
from semicrf.lattice.masks import force, masked, new_mask, roles_in
from semicrf.lattice.search import row_alone
from semicrf.spans import OUTSIDE, Sentence, named_labels
from semicrf.tagging.batch import Batch

FAVOUR = 3.0  # what a match adds to the log odds of its span


class Placed(NamedTuple):
    constraint: Constraint
    start: int
    end: int

    def moved(self, by: int) -> "Placed":
        return Placed(self.constraint, self.start + by, self.end + by)


def checked(constraints: Iterable[Constraint], labels: list[str]) -> list[Constraint]:
    listed = [constraints] if isinstance(constraints, Constraint) else list(constraints)
    for rule in listed:
        if not isinstance(rule, Constraint):
            raise InputError(f"A constraint is a Force, Forbid, Only, MaxLength or NoBoundary, not {rule!r:.80}.")
        if isinstance(rule, MaxLength) and not (isinstance(rule.tokens, int | np.integer) and rule.tokens > 0):
            raise InputError(f"{rule} must allow a whole number of tokens, 1 or more.")
        if isinstance(rule, Only) and isinstance(rule.labels, str):
            raise InputError(f"{rule} takes a list of labels.")
        for label in rule.labels if isinstance(rule, Only) else () if isinstance(rule, NoBoundary) else [rule.label]:
            if label not in labels:
                raise InputError(f"{rule}: the model has no label {label!r}. It has {', '.join(labels)}.")
    return listed


def place(constraints: Sequence[Constraint], sentence: Sentence) -> list[Placed]:
    return [Placed(rule, *stretch) for rule in constraints for stretch in stretches(rule, sentence)]


def joined_rows(lengths: list[int], placed: list[Placed]) -> list[int]:
    """The lengths of a text's rows, once those are joined that one span may have to cross."""
    cuts = np.zeros(sum(lengths) + 1, bool)
    cuts[list(accumulate(lengths, initial=0))] = True
    for rule, start, end in placed:
        if isinstance(rule, NoBoundary) or (isinstance(rule, Force) and rule.label != OUTSIDE):
            cuts[start + 1 : end] = False
    return [end - start for start, end in pairwise(np.flatnonzero(cuts).tolist())] or lengths


def _constrained(parts: Parts, placed: Iterable[Placed], labels: list[str]) -> Parts:
    mask, named, caps = new_mask(len(parts.token), len(labels)), len(named_labels(labels)), set()
    longest = max(parts.lengths.tolist())
    for rule, start, end in placed:
        there = mask[max(start, 0) : end]
        match rule:
            case Force(label=label) if label == OUTSIDE:
                there[..., :named] = -np.inf
            case Force(label=label):
                force(mask, *np.array([[start], [end], [labels.index(label)]]))
            case Forbid(label=label):
                there[..., labels.index(label)] = -np.inf
            case Only(labels=allowed):
                there[..., [y for y in range(named) if labels[y] not in allowed]] = -np.inf
            case NoBoundary():
                there[:-1, [SINGLE, END], :named] = there[1:, [SINGLE, BEGIN], :named] = -np.inf
            case MaxLength(label=label, tokens=cap) if cap < longest:
                caps.add((cap, labels.index(label)))
    length = parts.length.take(np.arange(max(len(parts.length), max(caps, default=(0,))[0] + 1)), axis=0, mode="clip")
    for cap, y in caps:
        length[cap:, y * parts.twins : (y + 1) * parts.twins] = -np.inf
    return masked(parts, mask)._replace(length=length)


def _conflict(parts: Parts, row: int, placed: list[Placed], labels: list[str]) -> list[Constraint]:
    """Constraints that leave the row no path, and of which none can be spared."""
    alone, moved = row_alone(parts, row), (one.moved(-int(parts.firsts[row])) for one in placed)
    needed = [one for one in moved if one.end > 0 and one.start < len(alone.token)]
    for rule in [*{id(one.constraint): one.constraint for one in needed}.values()]:
        others = [one for one in needed if one.constraint is not rule]
        if inference.log_partition(_constrained(alone, others, labels))[0] == -np.inf:
            needed = others
    return [*{id(one.constraint): one.constraint for one in needed}.values()]


def constrain(parts: Parts, placed: list[Placed], labels: list[str], source_of: Callable[[int], object]) -> Parts:
    """`source_of` says where a row was read, if that is known."""
    result = _constrained(parts, placed, labels)
    if (log_z := inference.log_partition(result))[row := int(log_z.argmin())] == -np.inf:
        rules, source = _conflict(parts, row, placed, labels), source_of(row)
        raise InputError(
            f"{f'{source}: ' if source else ''}{' and '.join(map(str, rules))} cannot "
            f"{'hold with this model' if len(rules) == 1 else 'hold together'}."
        )
    return result


def favours(dictionaries: Mapping[str, Dictionary], batch: Batch, labels: list[str]) -> Floats:
    """A mask that shares `FAVOUR` among the tokens of each match, in their roles."""
    mask, phrases = new_mask(len(batch.tokens), len(labels)), Phrases(batch.tokens, tokens_left(batch.lengths))
    for label, dictionary in dictionaries.items():
        starts, sizes = longest_matches(dictionary.matches(phrases))
        within, roles = roles_in(sizes)
        mask[starts.repeat(sizes) + within, roles, labels.index(label)] = FAVOUR / sizes.repeat(sizes)
    return mask
