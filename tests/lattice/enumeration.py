"""The oracle: tiny lattices with every mix of parts, and all their paths listed one by one."""

import math

import numpy as np
from hypothesis import strategies as st

from semicrf import Lattice


def segmentations(n, labels, start=0):
    if start == n:
        yield ()
    for end in range(start + 1, n + 1):
        for label in range(labels):
            for rest in segmentations(n, labels, end):
                yield ((start, end, label), *rest)


def roles(length):
    return [0] if length == 1 else [1, *[2] * (length - 2), 3]


def triples(spans):
    return tuple(tuple(span) for span in spans)


class Case:
    def __init__(self, labels, **arguments):
        self.labels, self.arguments = labels, arguments
        self.lengths = arguments["lengths"]
        self.scores = [
            {path: self.score(row, path) for path in segmentations(n, labels)} for row, n in enumerate(self.lengths)
        ]
        self.scores = [{path: score for path, score in row.items() if score > -math.inf} for row in self.scores]
        self.log_z = [np.logaddexp.reduce([-math.inf, *row.values()]) for row in self.scores]
        self.paths = [
            {path: math.exp(score - log_z) for path, score in row.items()}
            for row, log_z in zip(self.scores, self.log_z, strict=True)
        ]

    def __repr__(self):
        return f"Case({self.labels}, **{self.arguments})"

    def lattice(self, **options):
        return Lattice(**self.arguments, **options)

    def score(self, row, path):
        given, total, previous = self.arguments.get, 0.0, None
        span, token, length, moves, caps = map(
            given, ("scores", "token_scores", "length_scores", "transitions", "max_length")
        )
        for start, end, label in path:
            size = end - start
            cap = caps[label] if isinstance(caps, list) else caps
            if (cap and size > cap) or (span is not None and token is None and size > span.shape[2]):
                return -math.inf
            if span is not None and size <= span.shape[2]:
                total += span[row, start, size - 1, label]
            if token is not None:
                for j, role in enumerate(roles(size), start):
                    total += token[row, j, label] if token.ndim == 3 else token[row, j, role, label]
            if length is not None:
                total += length[min(size, len(length)) - 1, label]
            if previous is None:
                total += 0 if given("start_scores") is None else given("start_scores")[label]
            elif moves.ndim == 5:
                total += moves[row, start, min(size, moves.shape[2]) - 1, previous, label]
            else:
                total += (moves if moves.ndim == 2 else moves[row, start])[previous, label]
            previous = label
        return total + (given("end_scores")[previous] if path and given("end_scores") is not None else 0)

    def span_probability(self, row, span):
        return sum(probability for path, probability in self.paths[row].items() if span in path)

    def only(self, rows):
        """The same case with just these rows, cut to the longest of them."""
        n = max((self.lengths[row] for row in rows), default=0)
        cut = {name: value[rows, :n] for name, value in self.arguments.items() if np.ndim(value) > 2}
        return Case(self.labels, **{**self.arguments, **cut, "lengths": [self.lengths[row] for row in rows]})


@st.composite
def cases(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    labels = int(random.choice([1, 2, 2, 3, 3, 10]))  # 10 labels take two sets of lanes
    n, batch, longest = int(random.integers(1, {1: 9, 2: 7, 3: 6, 10: 4}[labels])), 3, int(random.integers(1, 4))
    size, forbidden = random.choice([0, 1, 1, 1, 5, 100, 3000]), random.choice([0, 0, 0.1, 0.3])
    lengths = [n, *random.integers(0, n + 1, batch - 1).tolist()]

    def scores(*shape, likely=0.6):
        if random.random() > likely:
            return None
        values = random.normal(size=shape) * (size if random.random() < 0.7 else 1)
        values[random.random(shape) < forbidden] = -np.inf
        if len(shape) > 2:
            for row, length in enumerate(lengths):
                values[row, length:] = np.nan
        return values

    token = scores(batch, n, 4, labels) if random.random() < 0.8 else scores(batch, n, labels)
    if token is not None and token.ndim == 4 and random.random() < 0.3:
        token[:, random.integers(n), [0, 3]] = -np.inf  # no segment may end here
    caps = [None, None, int(random.integers(1, 6)), [[None, 1, 2, 4][i] for i in random.integers(0, 4, labels)]]
    return Case(
        labels,
        lengths=lengths,
        scores=scores(batch, n, longest, labels),
        token_scores=token,
        length_scores=scores(longest + 1, labels),
        transitions=scores(*[(), (), (batch, n), (batch, n, longest)][random.integers(4)], labels, labels, likely=1),
        start_scores=scores(labels),
        end_scores=scores(labels),
        max_length=caps[random.integers(4)],
    )


def solvable_cases():
    """Cases less their rows that have no path."""
    return cases().map(lambda case: case.only([row for row, paths in enumerate(case.paths) if paths]))
