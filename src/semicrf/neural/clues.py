"""Lets a network read each token's clues, such as dictionary matches and attributes."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from semicrf.knowledge.clues import Numbering, Sparse
from semicrf.lattice.arrays import Ints
from semicrf.lattice.masks import roles_in
from semicrf.neural.blocks import Adjustment, Dropout
from semicrf.tagging.batch import Batch

_DROPOUT = 0.25


class ClueReader(nn.Module):
    """Each clue has a vector, and their weighted sum adjusts the token's state."""

    def __init__(self, names: Iterable[str], size: int, hidden: int) -> None:
        super().__init__()
        self.numbering, self.dropout = Numbering(names), Dropout(_DROPOUT)
        self.vectors = nn.EmbeddingBag(len(self.numbering), hidden // 2, mode="sum", include_last_offset=True)
        nn.init.normal_(self.vectors.weight, std=0.2)
        self.adjust = Adjustment(size, hidden // 2, hidden)

    def number(self, batch: Batch) -> Sparse | None:
        """Values beyond 1 either way grow only as their logarithm."""
        if batch.clues is None:
            return None
        sparse = self.numbering.by_cell(batch.clues.tokens, len(batch.tokens))
        large = abs(sparse.values) > 1
        sparse.values[large] = np.sign(sparse.values[large]) * (1 + np.log(abs(sparse.values[large])))
        return sparse

    def forward(self, states: Tensor, clues: Sparse, positions: Ints) -> Tensor:
        firsts = clues.bounds[positions.ravel()]
        sizes = clues.bounds[positions.ravel() + 1] - firsts
        taken = firsts.repeat(sizes) + roles_in(sizes)[0]
        arrays = (clues.numbers[taken].astype(np.int64), np.append(0, sizes.cumsum()), clues.values[taken])
        numbers, bounds, values = (torch.from_numpy(array).to(states.device) for array in arrays)
        known = self.vectors(numbers, bounds, self.dropout(values))
        return self.adjust.forward(states, known.view(*positions.shape, -1))
