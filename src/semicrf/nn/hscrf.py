"""The hybrid semi-Markov CRF of Ye & Ling (2018), "Hybrid semi-Markov CRF for Neural Sequence Labeling"."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from semicrf.errors import InputError
from semicrf.lattice.arrays import ROLES
from semicrf.lattice.assembly import SpanRows
from semicrf.lattice.segments import role_of
from semicrf.nn.autograd import Scores
from semicrf.nn.lattice import Lengths, TensorLattice
from semicrf.spans import Span

_SCORED_WHOLE = 6


class HSCRF(nn.Module):
    """Scores the segment from b to e, whose k-th token has the tag t_k (its role and the label), by equation 3:

        sum over k of a[t_k] . [z[b + k]; z[e] - z[b]; position[k]]

    That is linear, so with a = (p, q, r) it falls into the lattice's token, span and length parts, and no tensor
    of features for each span is made. With no cap, a segment of over 6 tokens has no boundary difference, and has
    the position term of 6 tokens.

    Args:
        input_size: The size of the encoder's states z.
        num_labels: How many labels there are, `outside` included.
        max_length: A hard cap on segment length, up to which equation 3 holds exactly.
        outside: The index of the label `O`. Its segments are one token long, and need not be listed in gold spans.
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
        super().__init__()
        if (
            min(input_size, num_labels, 1 if max_length is None else max_length) < 1
            or not 0 <= (outside or 0) < num_labels
        ):
            raise InputError("input_size, num_labels and max_length must be 1 or more, and outside a label's index.")
        self.outside = outside
        self._caps = [1 if label == outside else max_length for label in range(num_labels)]
        longest = max_length or _SCORED_WHOLE
        bound = (6 / (2 * input_size + position_size + len(ROLES) * num_labels)) ** 0.5
        self.word, self.boundary, self.place = (
            nn.Parameter(torch.empty(len(ROLES), num_labels, size).uniform_(-bound, bound))
            for size in (input_size, input_size, position_size)
        )
        self.positions = nn.Parameter(torch.empty(longest, position_size).uniform_(-1, 1) * (3 / position_size) ** 0.5)
        self.transitions = nn.Parameter(torch.zeros(num_labels, num_labels))
        self.start_scores, self.end_scores = (
            nn.Parameter(torch.zeros(num_labels)),
            nn.Parameter(torch.zeros(num_labels)),
        )

        roles = torch.zeros(longest, longest, len(ROLES))  # [length - 1, place in the segment, role]
        for length in range(1, longest + 1):
            for place in range(length):
                roles[length - 1, place, role_of.py_func(place, 0, length)] = 1  # type: ignore[attr-defined]
        self.roles: Tensor
        self.register_buffer("roles", roles, persistent=False)

    def lattice(self, states: Tensor, lengths: Lengths = None) -> TensorLattice:
        """From the encoder's `states[batch, position, input_size]`."""
        size, longest = self.word.shape[2], len(self.positions)
        if states.ndim != 3 or states.shape[2] != size:
            raise InputError(f"states has shape {tuple(states.shape)}; expected [batch, position, {size}].")
        by_length = torch.einsum("dkr,ryh->dyh", self.roles, self.boundary)
        projected = functional.linear(states, torch.cat([self.word, by_length]).flatten(0, 1))
        projected = torch.unflatten(projected, 2, (len(ROLES) + longest, -1))
        token, at_start = torch.split(projected, [len(ROLES), longest], dim=2)
        steps = torch.arange(longest, device=states.device)
        lasts = (torch.arange(states.shape[1], device=states.device)[:, None] + steps).clamp(max=states.shape[1] - 1)
        span = at_start.gather(1, lasts[None, :, :, None].expand_as(at_start)) - at_start
        length = torch.einsum("dkr,ryk->dy", self.roles, self.place @ self.positions.T)
        length = torch.cat([length, length[-1:]])
        return TensorLattice(
            Scores(span, self.transitions, token, length, self.start_scores, self.end_scores), lengths, self._caps
        )

    def forward(self, states: Tensor, spans: SpanRows, lengths: Lengths = None) -> Tensor:
        """The mean over rows of the negative log-likelihood of their `(start, end, label)` spans."""
        return -self.lattice(states, lengths).log_prob(spans, outside=self.outside).mean()

    def decode(self, states: Tensor, lengths: Lengths = None) -> list[list[Span[int]]]:
        """The best spans of each row, less those labelled `outside`."""
        with torch.no_grad():
            paths = self.lattice(states, lengths).best()
        return [[span for span in path if span.label != self.outside] for path in paths]
