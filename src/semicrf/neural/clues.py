"""Lets a network read each token's clues, such as dictionary matches and attributes."""

from collections.abc import Iterable

from torch import Tensor, nn

from semicrf.knowledge.clues import Numbering
from semicrf.neural.blocks import Adjustment, Dropout, sum_by

_DROPOUT = 0.25


class ClueReader(nn.Module):
    """Each clue has a vector, and their weighted sum adjusts the token's state."""

    def __init__(self, names: Iterable[str], size: int, hidden: int) -> None:
        super().__init__()
        self.numbering, self.dropout = Numbering(names), Dropout(_DROPOUT)
        self.vectors = nn.Embedding(len(self.numbering), hidden // 2)
        nn.init.normal_(self.vectors.weight, std=0.2)
        self.adjust = Adjustment(size, hidden // 2, hidden)

    def forward(self, states: Tensor, cells: Tensor, numbers: Tensor, values: Tensor) -> Tensor:
        flat, vectors = states.reshape(-1, states.shape[-1]), self.vectors(numbers) * self.dropout(values)[:, None]
        known = sum_by(cells, vectors, flat[:, :1].expand(-1, self.vectors.embedding_dim))
        return self.adjust.forward(flat, known).reshape(states.shape)
