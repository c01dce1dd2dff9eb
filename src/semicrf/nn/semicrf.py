"""A semi-Markov CRF over per-token label scores."""

import torch
from torch import Tensor, nn

from semicrf.nn.engine import Scores
from semicrf.nn.layer import SegmentLayer


class SemiCRF(SegmentLayer):
    """A segment scores the sum of its tokens' emissions, and a learnt score for its label and length.

    Its input is `emissions[batch, position, label]`, or `[batch, position, role, label]` for the roles single, begin,
    inside and end. `max_length` is a hard cap. With none, all lengths over 6 share one score.
    """

    def __init__(self, num_labels: int, max_length: int | None = None, *, outside: int | None = None) -> None:
        super().__init__(num_labels, max_length, outside)
        self.length_scores = nn.Parameter(torch.zeros(self.longest + 1, num_labels))

    def scores(self, inputs: Tensor) -> Scores:
        return self._scores_of(inputs, self.length_scores, None)
