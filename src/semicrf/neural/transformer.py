"""A Hugging Face encoder. A saved model holds its configuration, tokenizer and weights, and needs no download."""

from typing import Any, Self

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoTokenizer

from semicrf.encoding.subwords import Subwords
from semicrf.encoding.vocabulary import CASES
from semicrf.neural.blocks import Dropout
from semicrf.neural.encoder import Encoder, Encoding
from semicrf.nn.encoders import blank_encoder, opening, pretrained_encoder, settings_of

_WIDEST_WINDOW = 512


class TransformerEncoder(Encoder):
    def __init__(self, model: Any, subwords: Subwords) -> None:
        super().__init__()
        self.model, self.reader, self.size = model, subwords, model.config.hidden_size
        for module in list(model.modules()):
            for name, child in list(module.named_children()):
                if type(child) is nn.Dropout:
                    setattr(module, name, Dropout(child.p))
        pieces = model.get_input_embeddings().requires_grad_(False)
        self.cases = nn.Embedding.from_pretrained(torch.zeros(CASES + 1, pieces.embedding_dim), freeze=False)  # type: ignore[no-untyped-call]

    @classmethod
    def download(cls, name: str) -> Self:
        """From a folder or the Hub."""
        with opening(name):
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            if not tokenizer.is_fast:
                raise ValueError("It has no fast tokenizer.")
        model = pretrained_encoder(name, attention_dropout=False)  # which would rule out PyTorch's fused CPU kernel
        # RoBERTa and its kin number their positions from after the padding token's.
        reserved = getattr(getattr(model, "embeddings", None), "padding_idx", -1) + 1
        positions = getattr(model.config, "max_position_embeddings", _WIDEST_WINDOW) - reserved
        window = min(tokenizer.model_max_length, positions, _WIDEST_WINDOW)
        subwords = Subwords(
            Tokenizer.from_str(tokenizer.backend_tokenizer.to_str()),
            window,
            tokenizer.unk_token_id or 0,
            settings_of(model),
        )
        return cls(model, subwords)

    @classmethod
    def blank(cls, subwords: Subwords) -> Self:
        return cls(blank_encoder(subwords.config).float(), subwords)

    def pretrained(self) -> list[nn.Parameter]:
        return list(self.model.parameters())

    def forward(self, pieces: Tensor, cases: Tensor, real: Tensor, firsts: Tensor) -> Encoding:
        """The first three are `[window, place]`. `firsts[row, position]` is an index into the windows end to end."""
        inputs = self.model.get_input_embeddings()(pieces) + 0.05 * self.cases(cases)
        states = self.model(inputs_embeds=inputs, attention_mask=real).last_hidden_state
        return Encoding(functional.embedding(firsts, states.flatten(0, 1)))
