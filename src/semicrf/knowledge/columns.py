"""Clues from attribute columns, such as the part of speech."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import TypeVar

import numpy as np

from semicrf.knowledge.clues import SEGMENT_TOKENS, BatchClues, Clues
from semicrf.lattice.arrays import Ints

Value = TypeVar("Value", str, int)
_WINDOWS = ((-2,), (-1,), (0,), (1,), (2,), (-2, -1), (-1, 0), (0, 1), (1, 2), (-2, -1, 0), (-1, 0, 1), (0, 1, 2))


def distinct(values: Sequence[Value]) -> tuple[list[Value], Ints]:
    """The distinct values, and each value's index among them."""
    numbers: defaultdict[Value, int] = defaultdict(count().__next__)
    indices = np.fromiter(map(numbers.__getitem__, values), np.int64, len(values))
    return list(numbers), indices


def _combinations(parts: list[tuple[list[str], Ints]], cells: Ints) -> Clues:
    """One clue for each cell, named by what each part has there."""
    keys = np.zeros(len(cells), np.int64)
    for names, codes in parts:
        _, firsts, keys = np.unique(keys * len(names) + codes, return_index=True, return_inverse=True)
    spelt = [map(names.__getitem__, codes[firsts].tolist()) for names, codes in parts]
    return Clues.flags(list(map(" & ".join, zip(*spelt, strict=True))), cells, keys)


def column_clues(name: str, column: Sequence[str], tokens: Sequence[str], left: Ints) -> BatchClues:
    """`left[token]` is how many tokens there are from it to the end of its row."""
    (values, codes), every = distinct(column), np.arange(len(column))
    rows, name = np.append(0, (left == 1).cumsum()[:-1]), f"column {name}" if name.isdecimal() else name

    def at(places: Ints, place: str, cells: Ints = every) -> tuple[list[str], Ints]:
        within = (places >= 0) & (places < len(rows)) & (rows.take(places, mode="clip") == rows[cells])
        names = [f"{name}[{place}]={value}" for value in (*map(repr, values), "edge")]
        return names, np.where(within, codes.take(places, mode="clip"), len(values))

    near = {offset: at(every + offset, str(offset)) for offset in range(-2, 3)}
    forms, words = distinct([token.lower() for token in tokens])
    word = [f"lower={form!r}" for form in forms], words
    windows = [[near[offset] for offset in window] for window in _WINDOWS]
    of_tokens = [_combinations(parts, every) for parts in (*windows, *([word, near[offset]] for offset in (-1, 0, 1)))]
    starts, lasts = np.nonzero(left[:, None] > np.arange(SEGMENT_TOKENS))
    ends = [
        [at(starts, "0", starts), at(starts + lasts, "last", starts)],
        [at(starts - 1, "-1", starts), at(starts + lasts + 1, "last+1", starts)],
    ]
    of_segments = [_combinations(parts, starts * SEGMENT_TOKENS + lasts) for parts in ends]
    return BatchClues(Clues.joined(of_tokens), Clues.joined(of_segments))
