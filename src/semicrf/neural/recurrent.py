"""The encoders of Ye & Ling: word vectors and a character encoder under a BiLSTM."""

from collections.abc import Mapping
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from semicrf.encoding.vocabulary import CASES, UNKNOWN_WORD, WORD_EDGE, Vocabulary
from semicrf.lattice.arrays import Floats
from semicrf.neural.blocks import BiLSTM, Dropout, embedding
from semicrf.neural.encoder import Encoder, Encoding
from semicrf.neural.recipes import Noise
from semicrf.neural.spelling import CharacterCNN, CharacterLM


class RecurrentEncoder(Encoder):
    def __init__(self, vocabulary: Vocabulary, noise: Noise) -> None:
        super().__init__()
        sizes, self.reader, self._word_dropout = vocabulary.architecture, vocabulary, noise.words
        self.size, self.dropout = 2 * sizes.hidden, Dropout(noise.states)
        self.words = embedding(vocabulary.trained, sizes.word)
        self.cases = embedding(CASES, sizes.case) if sizes.case else None
        spelling = CharacterCNN if sizes.encoder == "cnn" else CharacterLM
        self.spelling = spelling(len(vocabulary.characters) + WORD_EDGE + 1, sizes, noise)
        self.context = BiLSTM(sizes.word + sizes.case + self.spelling.size, sizes.hidden)

    @classmethod
    def starting(cls, vocabulary: Vocabulary, starting_vectors: Mapping[int, Floats], noise: Noise) -> Self:
        encoder = cls(vocabulary, noise)
        weights = encoder.words.weight.detach().numpy()
        for number, vector in starting_vectors.items():
            weights[number] = vector
        return encoder

    def pretrained(self) -> list[nn.Parameter]:
        return list(self.words.parameters())

    def forward(
        self, tokens: Tensor, lengths: Tensor, words: Tensor, fixed: Tensor, cases: Tensor, characters: Tensor
    ) -> Encoding:
        """`tokens[row, position]` is an index into the last four, which describe each distinct token once.

        `words` is its trained vector, or UNKNOWN_WORD. `fixed` is its given vector if training never saw it, or zeros.
        """
        spelling, loss = self.spelling(tokens, lengths, words, characters)
        if self.training:
            words = words.masked_fill(torch.rand(words.shape, device=words.device) < self._word_dropout, UNKNOWN_WORD)
        vectors = torch.where((fixed != 0).any(dim=1, keepdim=True), fixed, self.words(words))
        if self.cases is not None:
            vectors = torch.cat([vectors, self.cases(cases)], dim=1)
        inputs = torch.cat([self.dropout(functional.embedding(tokens, vectors)), spelling], dim=2)
        places = torch.arange(tokens.shape[1], device=tokens.device).expand_as(tokens)
        return Encoding(torch.cat(self.context(inputs, lengths, places, places), dim=2), loss)
