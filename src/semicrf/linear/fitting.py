"""Learns the weights of a feature function: L-BFGS on the likelihood, under a Gaussian prior."""

import math
from array import array
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from semicrf.errors import InputError
from semicrf.lattice import inference
from semicrf.lattice.arrays import Counts, Floats, Ints, Parts
from semicrf.lattice.kernels import Segments
from semicrf.lattice.masks import agreeing

# Which of the two arrays, `span` or `transitions`; the cell's flat index there; and the features.
Cell = tuple[int, int, Mapping[Hashable, float]]


class Objective(NamedTuple):
    """Minus the log posterior. `parts` has every score that does not depend on the weights."""

    parts: Parts
    gold: Segments
    whole: bool  # whether `gold` covers every token
    names: list[Hashable]
    cells: list[Ints]  # of `span` and of `transitions`: those that have features
    values: list[sparse.csr_array]  # likewise: [cell, feature]
    sigma: float

    def __call__(self, weights: Floats) -> tuple[float, Floats]:
        """Its value and its gradient."""
        span, transitions = self.parts.span.copy(), self.parts.transitions.copy()
        for scores, cells, values in zip((span, transitions), self.cells, self.values, strict=True):
            scores.reshape(-1)[cells] += values @ weights
        parts = self.parts._replace(span=span, transitions=transitions)
        log_z, counts = inference.expected_counts(parts)
        if self.whole:
            gold = inference.path_scores(parts, self.gold, counts)
        else:
            gold, wanted = inference.expected_counts(agreeing(parts, self.gold))
            counts = Counts(*map(np.subtract, counts, wanted))
        if (gold == -np.inf).any():
            raise InputError(f"Sentence {gold.argmin()}: a feature with the weight -inf forbids its gold spans.")
        gradient = weights / self.sigma**2
        for count, cells, values in zip((counts.span, counts.transitions), self.cells, self.values, strict=True):
            gradient += count.reshape(-1)[cells] @ values
        return float((log_z - gold).sum() + weights @ weights / (2 * self.sigma**2)), gradient


def objective_of(
    parts: Parts, gold: Segments, candidates: Iterable[Cell], known: Mapping[Hashable, float], sigma: float
) -> Objective:
    """It goes through the candidates once. Those with a feature whose `known` weight is -inf are forbidden."""
    numbers: dict[Hashable, int] = {}
    banned = {name for name, weight in known.items() if weight == -math.inf}
    tables = [(array("q"), array("q", [0]), array("q"), array("d")) for _ in range(2)]
    for which, cell, features in candidates:
        cells, bounds, columns, values = tables[which]
        if banned and any(features[name] for name in banned.intersection(features)):
            (parts.span, parts.transitions)[which].reshape(-1)[cell] = -np.inf
        elif features:
            cells.append(cell)
            columns.extend([numbers.setdefault(name, len(numbers)) for name in features])
            values.extend(features.values())
            bounds.append(len(columns))
    matrices = [
        sparse.csr_array((np.array(values), np.array(columns), np.array(bounds)), (len(cells), len(numbers)))
        for cells, bounds, columns, values in tables
    ]
    whole = (gold.ends - gold.starts).sum() == parts.lengths.sum()
    return Objective(parts, gold, whole, list(numbers), [np.array(table[0]) for table in tables], matrices, sigma)


def best_weights(objective: Objective, known: Mapping[Hashable, float], iterations: int) -> dict[Hashable, float]:
    """Starting from the `known` ones, of which those that are -inf stay."""
    start = np.nan_to_num([float(known.get(name, 0)) for name in objective.names], neginf=0)
    if not objective.names:
        raise InputError("The feature function gave no feature for any candidate.")
    options = {"maxiter": iterations, "ftol": 1e-12, "gtol": 1e-6}
    found = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
    fixed = {name: weight for name, weight in known.items() if weight == -math.inf}
    return {**known, **dict(zip(objective.names, found.tolist(), strict=True)), **fixed}
