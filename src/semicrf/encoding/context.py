"""What a network reads of a batch besides its words: where rows start, other mentions, and clues."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semicrf.knowledge.clues import NO_CLUES, Numbering, Sparse
from semicrf.knowledge.columns import distinct
from semicrf.lattice.arrays import Floats, Ints
from semicrf.lattice.masks import roles_in
from semicrf.tagging.batch import Batch
from semicrf.text import composed

_NO_CLUE = np.zeros(1, np.int64), np.zeros(1, np.int64), np.zeros(1, np.float32)


class Context(NamedTuple):
    firsts: NDArray[np.bool_]  # [position]
    groups: Ints  # [position]: equal for the mentions of one word in one document
    others: Floats  # [position, 1]: how many other mentions it has
    cells: Ints  # [clue]: its position
    numbers: Ints
    values: Floats


def mentions_in(batch: Batch) -> tuple[Ints, Floats]:
    forms, tokens = distinct(batch.tokens)
    words = distinct([composed(form).lower() for form in forms])[1][tokens]
    groups = distinct((batch.contexts.repeat(batch.lengths) * len(forms) + words).tolist())[1]
    return groups, (np.bincount(groups)[groups, None] - 1).astype(np.float32)


def number_clues(numbering: Numbering, batch: Batch) -> Sparse:
    """Values beyond 1 either way grow only as their logarithm."""
    sparse = numbering.by_cell(batch.clues.tokens if batch.clues else NO_CLUES, len(batch.tokens))
    large = abs(sparse.values) > 1
    sparse.values[large] = np.sign(sparse.values[large]) * (1 + np.log(abs(sparse.values[large])))
    return sparse


def clues_at(clues: Sparse, positions: Ints) -> tuple[Ints, Ints, Floats]:
    """Each one's index among the positions, its number and its value; and one that is 0, so that there is one."""
    sizes = clues.bounds[positions + 1] - clues.bounds[positions]
    taken = clues.bounds[positions].repeat(sizes) + roles_in(sizes)[0]
    cells, numbers = np.arange(len(positions)).repeat(sizes), clues.numbers[taken]
    return np.append(cells, 0), np.append(numbers, 0), np.append(clues.values[taken], np.float32(0))


def context_of(batch: Batch, numbering: Numbering) -> Context:
    firsts = np.zeros(len(batch.tokens), bool)
    firsts[batch.firsts[batch.lengths > 0]] = True
    clues = clues_at(number_clues(numbering, batch), np.arange(len(firsts))) if numbering else _NO_CLUE
    return Context(firsts, *mentions_in(batch), *clues)
