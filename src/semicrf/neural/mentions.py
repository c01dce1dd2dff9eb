"""Context from the rest of the document: each word reads the mean state of its other mentions there."""

import torch
from torch import Tensor, nn

from semicrf.encoding.context import mentions_in
from semicrf.neural.processes import gathered
from semicrf.tagging.batch import Batch


class Memory(nn.Module):
    """The latest state of every token of a batch. In training, most are from earlier steps and carry no gradient."""

    def __init__(self, batch: Batch, size: int) -> None:
        super().__init__()
        groups, others = mentions_in(batch)
        self.groups: Tensor
        self.others: Tensor
        self.states: Tensor
        self.sums: Tensor
        self.register_buffer("groups", torch.from_numpy(groups), persistent=False)
        self.register_buffer("others", torch.from_numpy(others), persistent=False)
        self.register_buffer("states", torch.zeros(len(groups), size))
        self.register_buffer("sums", torch.zeros(int(groups.max()) + 1, size))

    def write(self, positions: Tensor, states: Tensor) -> None:
        """With those that other processes write, if training has several."""
        positions, states = gathered(positions), gathered(states.detach().float())
        self.sums.index_add_(0, self.groups[positions], states - self.states[positions])
        self.states[positions] = states

    def read(self, positions: Tensor) -> Tensor:
        return recall(self.sums[self.groups[positions]], self.states[positions], self.others[positions])


def recall(sums: Tensor, own: Tensor, others: Tensor) -> Tensor:
    """The mean state of the other mentions, and the log of how many there are in all; zeros if it is alone."""
    means = (sums - own) * (others > 0) / others.clamp(min=1)
    return torch.cat([means, others.clamp(max=20).log1p()], dim=-1)
