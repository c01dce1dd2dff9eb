"""The network. Padding reaches no real token's state, so a row's result does not depend on its batch."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from semicrf.neural.vocabulary import CASES, PADDING, UNKNOWN_WORD, WORD_EDGE, Inputs, Vocabulary
from semicrf.nn import HSCRF
from semicrf.spans import OUTSIDE

_WORD_DROPOUT, _CHARACTER_DROPOUT, _DROPOUT = 0.05, 0.2, 0.5


class Sizes(NamedTuple):
    word: int = 100
    case: int = 10
    character: int = 30
    filters: int = 50
    hidden: int = 200  # in each direction
    output: int = 100


def _embedding(count: int, size: int) -> nn.Embedding:
    bound = (3 / size) ** 0.5
    return nn.Embedding(count, size, _weight=torch.empty(count, size).uniform_(-bound, bound))


class CharacterCNN(nn.Module):
    """Filters of width 3, and the maximum of each over the word (Ma & Hovy 2016)."""

    def __init__(self, characters: int, sizes: Sizes) -> None:
        super().__init__()
        self.embedding = _embedding(characters, sizes.character)
        self.filters = nn.Linear(3 * sizes.character, sizes.filters)

    def forward(self, characters: Tensor) -> Tensor:
        real = (characters != PADDING)[..., None]
        embedded = functional.dropout(self.embedding(characters), _CHARACTER_DROPOUT, self.training) * real
        embedded = functional.pad(embedded, (0, 0, 1, 1))
        filtered = self.filters(torch.cat([embedded[:, :-2], embedded[:, 1:-1], embedded[:, 2:]], dim=2))
        return torch.tanh(filtered.masked_fill(~real, -torch.inf).max(dim=1).values)


class BiLSTM(nn.Module):
    """The backward direction reads each row reversed within its own length, which is faster than packing."""

    def __init__(self, input_size: int, hidden: int) -> None:
        super().__init__()
        self.onward = nn.LSTM(input_size, hidden, batch_first=True)
        self.back = nn.LSTM(input_size, hidden, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        rows, n, _ = inputs.shape
        mirror = ((lengths[:, None] - 1 - torch.arange(n)) % n + torch.arange(rows)[:, None] * n).flatten()

        def reverse(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, mirror).view(rows, n, -1)

        return torch.cat([self.onward(inputs)[0], reverse(self.back(reverse(inputs))[0])], dim=2)


class Network(nn.Module):
    def __init__(self, vocabulary: Vocabulary, labels: list[str], sizes: Sizes) -> None:
        super().__init__()
        self.sizes = sizes
        self.words = _embedding(vocabulary.trained, sizes.word)
        self.cases = _embedding(CASES, sizes.case)
        self.spelling = CharacterCNN(len(vocabulary.characters) + WORD_EDGE + 1, sizes)
        self.context = BiLSTM(sizes.word + sizes.case + sizes.filters, sizes.hidden)
        self.projection = nn.Linear(2 * sizes.hidden, sizes.output)
        self.output = HSCRF(sizes.output, len(labels), outside=labels.index(OUTSIDE) if OUTSIDE in labels else None)

    def forward(self, inputs: Inputs) -> Tensor:
        """The states for the output layer, `[row, position, output]`."""
        words = inputs.words
        if self.training:
            words = words.masked_fill(torch.rand(words.shape) < _WORD_DROPOUT, UNKNOWN_WORD)
        vectors = torch.where(inputs.fixed.any(dim=1, keepdim=True), inputs.fixed, self.words(words))
        distinct = torch.cat([vectors, self.cases(inputs.cases), self.spelling(inputs.characters)], dim=1)
        tokens = functional.dropout(functional.embedding(inputs.tokens, distinct), _DROPOUT, self.training)
        states: Tensor = self.projection(
            functional.dropout(self.context(tokens, inputs.lengths), _DROPOUT, self.training)
        )
        return states
