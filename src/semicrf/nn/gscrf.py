"""The gated recursive semi-Markov CRF of Zhuo et al. (2016), as Ye & Ling (2018) built it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from semicrf.errors import InputError
from semicrf.nn.engine import Scores
from semicrf.nn.layer import SegmentLayer, check_size


class GSCRF(SegmentLayer):
    """Scores a segment from one node of a pyramid over the encoder's states, in O(n L input_size²).

    The node for one token is its state. A longer segment's joins the nodes l and r that each lack one end of it:

        candidate = 4 sigmoid(W [l; r] + b) - 2
        node = g_c candidate + g_l l + g_r r,  where the gates are a softmax of G [l; r] + b_g in each dimension

    It has no scores for tokens, so `max_length` is required, and is a hard cap.
    """

    def __init__(self, input_size: int, num_labels: int, max_length: int, *, outside: int | None = None) -> None:
        if not max_length:
            raise InputError("GSCRF scores segments only as wholes, so it needs a max_length.")
        super().__init__(num_labels, max_length, outside)
        self.join = nn.Linear(2 * input_size, 4 * input_size)  # the candidate, and then the three gates
        self.score = nn.Linear(input_size, num_labels)

    def scores(self, inputs: Tensor) -> Scores:
        size = self.score.in_features
        check_size("states", inputs, size)
        nodes, levels = inputs, [self.score(inputs)]
        for _ in range(1, self.longest):
            left, right = nodes, functional.pad(nodes, (0, 0, 0, 1))[:, 1:]
            joined = torch.unflatten(self.join(torch.cat([left, right], dim=2)), 2, (4, size))
            choices = torch.stack([4 * torch.sigmoid(joined[:, :, 0]) - 2, left, right], dim=2)
            nodes = (joined[:, :, 1:].softmax(dim=2) * choices).sum(dim=2)
            levels.append(self.score(nodes))
        return self._scores_of(None, None, torch.stack(levels, dim=2))
