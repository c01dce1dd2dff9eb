"""Context from the rest of the document: each word reads the mean state of its other mentions there."""

import numpy as np
import torch
from torch import Tensor, nn

from semicrf.knowledge.columns import distinct
from semicrf.tagging.batch import Batch
from semicrf.text import composed


class Memory(nn.Module):
    """The latest state of every token of a batch. In training, most are from earlier steps and carry no gradient."""

    def __init__(self, batch: Batch, size: int) -> None:
        super().__init__()
        forms, tokens = distinct(batch.tokens)
        words = distinct([composed(form).lower() for form in forms])[1][tokens]
        keys = batch.contexts.repeat(batch.lengths) * len(forms) + words
        _, groups, counts = np.unique(keys, return_inverse=True, return_counts=True)
        self.groups: Tensor
        self.others: Tensor
        self.states: Tensor
        self.sums: Tensor
        self.register_buffer("groups", torch.from_numpy(groups), persistent=False)
        self.register_buffer("others", torch.from_numpy(counts[groups, None] - 1).float(), persistent=False)
        self.register_buffer("states", torch.zeros(len(groups), size))
        self.register_buffer("sums", torch.zeros(len(counts), size))

    def write(self, positions: Tensor, states: Tensor) -> None:
        states = states.detach().float()
        self.sums.index_add_(0, self.groups[positions], states - self.states[positions])
        self.states[positions] = states

    def read(self, positions: Tensor) -> Tensor:
        """The mean state of the other mentions, and the log of how many there are in all; zeros if it is alone."""
        others = self.others[positions]
        means = (self.sums[self.groups[positions]] - self.states[positions]) * (others > 0) / others.clamp(min=1)
        return torch.cat([means, others.clamp(max=20).log1p()], dim=-1)
