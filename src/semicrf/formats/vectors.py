"""Reads word vectors in the text formats of GloVe, word2vec and fastText."""

import os
from collections import Counter
from itertools import chain, islice, takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semicrf.errors import InputError
from semicrf.formats.lines import Line, name_of, numbered_lines

_LINES_AT_ONCE = 10_000
_LINES_TO_JUDGE_BY = 100


class WordVectors(NamedTuple):
    words: list[str]  # in the file's order, which is usually by frequency, each once
    values: NDArray[np.float32]  # [word, dimension]


def _is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _dimensions(lines: list[Line]) -> int:
    """How many numbers most lines end in. A key may hold spaces, and numbers too."""
    counts = Counter(len(list(takewhile(_is_number, line.split(" ")[:0:-1]))) for _, line in lines)
    return counts.most_common(1)[0][0]


def _parse(lines: list[Line], dimensions: int, name: str) -> WordVectors:
    words, numbers = [], []
    for _, line in lines:
        *key, rest = line.split(" ", max(line.count(" ") - dimensions + 1, 0))
        words.append(" ".join(key))
        numbers.append(rest if key else "x")
    try:
        values = np.loadtxt(numbers, np.float32, comments=None, delimiter=" ", ndmin=2)
        if np.isfinite(values).all():
            return WordVectors(words, values)
    except ValueError:
        pass
    if len(lines) > 1:
        for alone in lines:
            _parse([alone], dimensions, name)
    raise InputError(
        f"{name}:{lines[0][0]}: expected a word and then {dimensions} finite numbers, as in the other lines."
    )


def read_vectors(path: str | os.PathLike[str]) -> WordVectors:
    """A word a line, then its numbers. A first line may give the counts. The first vector of a repeated word holds."""
    name = name_of(path)
    lines = ((number, line.replace("\t", " ").rstrip(" ")) for number, line in numbered_lines(path) if line.strip())
    head = list(islice(lines, _LINES_TO_JUDGE_BY))
    counts = head[0][1].split(" ") if head else []
    promised = int(counts[0]) if len(counts) == 2 and all(count.isdecimal() for count in counts) else None
    head = head if promised is None else head[1:]
    dimensions = (_dimensions(head) if promised is None else int(counts[1])) if head else 0
    if not dimensions:
        raise InputError(f"{name}: found no word vectors. Expected a word and then its numbers on each line.")
    remaining = chain(head, lines)
    pieces = [_parse(piece, dimensions, name) for piece in iter(lambda: list(islice(remaining, _LINES_AT_ONCE)), [])]
    words = [word for piece in pieces for word in piece.words]
    if promised is not None and len(words) < promised:
        raise InputError(
            f"{name}: the first line promises {promised} vectors, but there are {len(words)}. Is it cut off?"
        )
    first_rows: dict[str, int] = {}
    for row, word in enumerate(words):
        first_rows.setdefault(word, row)
    return WordVectors(list(first_rows), np.concatenate([piece.values for piece in pieces])[list(first_rows.values())])
