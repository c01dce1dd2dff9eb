"""The hybrid semi-Markov CRF of Ye & Ling (2018), "Hybrid semi-Markov CRF for Neural Sequence Labeling"."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from semicrf.lattice.arrays import ROLES
from semicrf.lattice.segments import roles_of
from semicrf.nn.engine import Scores
from semicrf.nn.layer import SegmentLayer, check_size


class HSCRF(SegmentLayer):
    """Scores the segment from b to e, whose k-th token has the tag t_k (its role and the label), by equation 3:

        sum over k of a[t_k] . [z[b + k]; z[e] - z[b]; position[k]]

    That is linear, so with a = (p, q, r) it falls into the lattice's token, span and length parts, and no tensor
    of features for each span is made. With no cap, a segment of over 6 tokens has no boundary difference, and has
    the position term of 6 tokens.

    Args:
        input_size: The size of the encoder's states z.
        max_length: A hard cap on segment length, up to which equation 3 holds exactly.
        position_size: The size of the embedding of a token's place in its segment.
    """

    def __init__(
        self,
        input_size: int,
        num_labels: int,
        max_length: int | None = None,
        *,
        outside: int | None = None,
        position_size: int = 10,
    ) -> None:
        super().__init__(num_labels, max_length, outside)
        bound = (6 / (2 * input_size + position_size + len(ROLES) * num_labels)) ** 0.5
        self.word, self.boundary, self.place = (
            nn.Parameter(torch.empty(len(ROLES), num_labels, size).uniform_(-bound, bound))
            for size in (input_size, input_size, position_size)
        )
        self.positions = nn.Parameter(
            torch.empty(self.longest, position_size).uniform_(-1, 1) * (3 / position_size) ** 0.5
        )

        # [length - 1, place in the segment, role], with the last length again for the tail.
        # It is no buffer, which `from_pretrained` would leave empty.
        self._roles = torch.zeros(self.longest + 1, self.longest, len(ROLES), device="cpu")
        for row, length in enumerate([*range(1, self.longest + 1), self.longest]):
            self._roles[row, list(range(length)), roles_of(length)] = 1
        self._role_counts = self._roles[:-1].sum(dim=1)

    def scores(self, inputs: Tensor) -> Scores:
        check_size("states", inputs, self.word.shape[2])
        n, device = inputs.shape[1], inputs.device
        by_length = self._role_counts.to(self.word) @ self.boundary.flatten(1)
        weights = torch.cat([self.word.flatten(1), by_length]).view(-1, self.word.shape[2])
        projected = torch.unflatten(functional.linear(inputs, weights), 2, (len(ROLES) + self.longest, self.num_labels))
        token, at_start = torch.split(projected, [len(ROLES), self.longest], dim=2)
        lasts = (torch.arange(n, device=device)[:, None] + torch.arange(self.longest, device=device)).clamp(max=n - 1)
        span = at_start.gather(1, lasts[None, :, :, None].expand_as(at_start)) - at_start
        by_place = functional.linear(self.positions, self.place.flatten(0, 1)).view(-1, self.num_labels)
        return self._scores_of(token, self._roles.to(self.word).flatten(1) @ by_place, span)
