"""The two character encoders. Each gives a vector for every token, `[row, position, size]`, after dropout."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from semicrf.encoding.architecture import Architecture
from semicrf.encoding.vocabulary import PADDING, UNKNOWN_WORD, WORD_EDGE
from semicrf.neural.blocks import BiLSTM, Dropout, Highway, embedding
from semicrf.neural.encoder import Encoding
from semicrf.neural.recipes import Noise


class CharacterCNN(nn.Module):
    """Filters of width 3, and the maximum of each over the word (Ma & Hovy 2016)."""

    def __init__(self, characters: int, sizes: Architecture, noise: Noise) -> None:
        super().__init__()
        self.size = sizes.filters
        self.dropout, self.last_dropout = Dropout(noise.characters), Dropout(noise.states)
        self.embedding = embedding(characters, sizes.character)
        self.filters = nn.Linear(3 * sizes.character, sizes.filters)

    def forward(self, tokens: Tensor, lengths: Tensor, words: Tensor, characters: Tensor) -> Encoding:
        real = (characters != PADDING)[..., None]
        embedded = functional.pad(self.dropout(self.embedding(characters)) * real, (0, 0, 1, 1))
        with torch.autocast("cpu", enabled=False):  # bfloat16 compiles a kernel for each new shape, and here all are
            filtered = self.filters(torch.cat([embedded[:, :-2], embedded[:, 1:-1], embedded[:, 2:]], dim=2))
        pooled = torch.tanh(filtered.masked_fill(~real, -torch.inf).max(dim=1).values)
        return Encoding(self.last_dropout(functional.embedding(tokens, pooled)))


class CharacterLM(nn.Module):
    """Reads the sentence as one stream of characters, and learns to predict the words around each (Liu et al. 2018).

    A word takes the forward state on the space after it, and the backward state on the space before it.
    """

    def __init__(self, characters: int, sizes: Architecture, noise: Noise) -> None:
        super().__init__()
        self.size, self._skipped, self.dropout = 2 * sizes.reader, noise.predictions, Dropout(noise.characters)
        self.embedding = embedding(characters, sizes.character)
        self.reader = BiLSTM(sizes.character, sizes.reader)
        self.for_tagging = Highway(self.size, noise.states)
        self.for_next, self.for_previous = Highway(sizes.reader, noise.states), Highway(sizes.reader, noise.states)
        self.predict = nn.Linear(sizes.reader, sizes.predicted + 2)  # a rare word, the frequent ones, and no word

    def forward(self, tokens: Tensor, lengths: Tensor, words: Tensor, characters: Tensor) -> Encoding:
        real = torch.arange(tokens.shape[1], device=tokens.device) < lengths[:, None]
        spelt = characters[tokens][:, :, 1:] * real[..., None]  # each with the space after it
        widths = (spelt != PADDING).sum(dim=2)
        ends = widths.cumsum(dim=1)
        places = ((ends - widths + 1)[..., None] + torch.arange(spelt.shape[2], device=spelt.device)) * (
            spelt != PADDING
        )
        stream = torch.zeros_like(spelt[:, 0, :1]).expand(-1, ends.max() + 1)  # type: ignore[call-overload]
        stream = stream.scatter(1, places.flatten(1), spelt.flatten(1))
        stream = functional.pad(stream[:, 1:], (1, 0), value=WORD_EDGE)
        after, before = self.reader(self.dropout(self.embedding(stream)), ends[:, -1] + 1, ends, ends - widths)
        states = self.for_tagging(torch.cat([after, before], dim=2))
        return Encoding(states, self._loss(after, before, words[tokens], real) if self.training else 0.0)

    def _loss(self, after: Tensor, before: Tensor, words: Tensor, real: Tensor) -> Tensor:
        """For the next word and for the previous one, each as a mean over tokens."""
        no_word = self.predict.out_features - 1
        words = words.masked_fill(words >= no_word, UNKNOWN_WORD).masked_fill(~real, no_word)
        words = functional.pad(words, (1, 1), value=no_word)
        kept = real.flatten().nonzero()[:, 0]
        kept = kept[torch.randperm(len(kept))[: max(round(len(kept) * (1 - self._skipped)), 1)]]
        states = [self.for_next(after.flatten(0, 1)[kept]), self.for_previous(before.flatten(0, 1)[kept])]
        wanted = torch.cat([words[:, 2:].flatten()[kept], words[:, :-2].flatten()[kept]])
        return 2 * functional.cross_entropy(self.predict(torch.cat(states)), wanted)
