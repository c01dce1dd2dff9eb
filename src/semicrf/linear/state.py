"""What the compiled training loop is given, what it changes, and the room that it works in."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semicrf.lattice.arrays import Chart, Counts, Floats, Ints, Parts
from semicrf.linear.clues import NumberedClues
from semicrf.linear.features import Features
from semicrf.tagging.corpus import Partial


class Rates(NamedTuple):
    token: float = 0.12
    segment: float = 0.2
    moves: float = 0.3
    dense: float = 0.05
    damping: float = 3.0  # AdaGrad's sum of squares starts here, so a rare feature's first steps are not its largest
    keep: float = 0.75  # the share of features that dropout leaves
    alone: float = 0.3  # the share of sentences that are shown without their context
    false_cost: float = 3.0  # the margin for each false span
    missed_cost: float = 6.0  # and for each missed one
    negligible: float = 0.1  # a token or segment whose gradient is smaller changes nothing


class Data(NamedTuple):
    features: Features
    vectors: Floats  # [word, dimension]
    own_templates: int  # how many token templates come before those that read the context
    firsts: Ints  # [piece]
    lengths: Ints
    ends: Ints  # [position], as in `Corpus`
    labels: Ints
    clues: NumberedClues  # their bounds are empty if there are none
    unknown: NDArray[np.bool_]
    partial: Partial  # with a gain of 0 unless every unmarked token is unknown


class State(NamedTuple):
    """Weights as in `Weights`, each row followed by its sums of squared gradients."""

    rows: Ints  # [feature]: its row in `token`. Most features are never updated, and share row 0, of zeros.
    used: Ints  # [1]: how many rows of `token` are taken
    token: Floats
    dense: Floats
    segment: Floats
    moves: Floats
    columns: Ints  # [role, label, 4]: the columns that add up to its score
    cost: Floats  # [1]: of a span among unknown labels


class Scratch(NamedTuple):
    parts: Parts  # of one row, whose small arrays are views of `moves`
    moves: Floats
    chart: Chart
    counts: Counts  # likewise views of `move_counts`
    move_counts: Floats
    kept: Ints  # [token, slot]: the features that dropout left, then zeros
    rows: Ints  # [token, slot]: their rows
    sizes: Ints  # [token]
    segments: Ints  # [token, length - 1, template]: the features that dropout left
    column: Floats  # [column]: one token's scores or gradient
    dense: Floats  # [neighbour, dimension, column]: the sentence's gradient
    free: Floats  # `parts.token`, while that is held to the known labels
    wanted: tuple[Floats, Floats, Floats]  # the token, span and move counts of the paths that keep those
