"""The word-level CRF of Ye & Ling (2018), whose transitions depend on the encoder's state."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from semicrf.lattice.arrays import BEGIN, END, INSIDE, ROLES, SINGLE
from semicrf.nn.engine import Scores
from semicrf.nn.layer import SpanLayer, check_size


class PairCRF(SpanLayer):
    """A chain over legal BIOES tags, in which a pair scores `W[previous, next] . h + b[previous, next]`.

    Such a chain is also a lattice over spans, if each label has a twin for spans of several tokens. Pairs between
    spans are its transitions, and pairs within one are its token scores. The first of those is B I and not I I, which
    the beginning token's score makes up for; in a span of two tokens it is B E, which the span's score makes up for.
    """

    twins = 2

    def __init__(self, input_size: int, num_labels: int, *, outside: int | None = None) -> None:
        super().__init__(num_labels, outside)
        sizes = np.array([1 if label == outside else len(ROLES) for label in range(num_labels)])
        count = int(sizes.sum())
        tags = sizes.cumsum() - sizes + np.arange(len(ROLES))[:, None] * (sizes > 1)  # [role, label]
        self.pairs = nn.Linear(input_size, (count + 1) * count)  # the last "previous" is the start
        self.end_scores = nn.Parameter(torch.zeros(count))

        opening, closing = tags[[SINGLE, BEGIN]].T.flatten(), tags[[SINGLE, END]].T.flatten()
        between = np.append(closing, count)[:, None] * count + opening
        within = tags[[BEGIN, INSIDE, INSIDE, BEGIN]] * count + tags[[INSIDE, INSIDE, END, END]]
        length = np.zeros((3, num_labels, 2), np.float32)
        length[1:, :, 0] = length[0, :, 1] = length[:, sizes == 1, 1] = -np.inf
        # These are no buffers, which `from_pretrained` would leave empty.
        self._closing, self._legal = (
            torch.from_numpy(closing),
            torch.from_numpy(np.append(between, within.repeat(2, axis=1))),
        )
        self._length = torch.from_numpy(length.reshape(3, -1))

    def scores(self, inputs: Tensor, firsts: Tensor | None = None) -> Scores:
        """`firsts[position]` marks where sentences start, if a row is several end to end."""
        check_size("states", inputs, self.pairs.in_features)
        twins = 2 * self.num_labels
        legal = self._legal.to(inputs.device)
        pairs = functional.linear(
            inputs, self.pairs.weight.index_select(0, legal), self.pairs.bias.index_select(0, legal)
        )
        pairs = pairs.to(torch.promote_types(pairs.dtype, torch.float32))
        moves, opening, within = torch.split(pairs, [twins * twins, twins, 4 * twins], dim=2)
        if firsts is None:
            firsts = torch.arange(inputs.shape[1], device=inputs.device) == 0
        opening = opening * firsts[:, None]
        b_i, i_i, i_e, b_e = torch.unflatten(within, 2, (4, twins)).unbind(2)
        begin, pair = torch.stack([b_i - i_i, b_e - i_e - b_i + i_i]).roll(-1, dims=2)
        token = torch.stack([opening, opening + begin, i_i, i_e], dim=2)
        span = functional.pad(pair[:, :, None], (0, 0, 1, 0))
        moves = torch.unflatten(moves, 2, (twins, twins))
        return Scores(span, moves, token, self._length, None, self.end_scores[self._closing])
