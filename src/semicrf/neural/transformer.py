"""A Hugging Face encoder. A saved model holds its configuration, tokenizer and weights, and needs no download."""

from typing import Any, Self

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoTokenizer

from semicrf.neural.blocks import Dropout
from semicrf.neural.encoder import Encoder, Encoding
from semicrf.neural.subwords import NumberedSubwords, Subwords
from semicrf.neural.vocabulary import CASES
from semicrf.nn.encoders import blank_encoder, opening, pretrained_encoder, settings_of
from semicrf.storage import Saved, pack_strings, unpack_strings
from semicrf.tagging.batch import Batch

_WIDEST_WINDOW = 512
_SUBWORDS_AT_ONCE = 8192  # bounds the memory that one very long row takes in tagging


class TransformerEncoder(Encoder):
    def __init__(self, model: Any, subwords: Subwords) -> None:
        super().__init__()
        self.model, self.subwords, self.size = model, subwords, model.config.hidden_size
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
            Tokenizer.from_str(tokenizer.backend_tokenizer.to_str()), window, tokenizer.unk_token_id or 0
        )
        return cls(model, subwords)

    @classmethod
    def restore(cls, saved: Saved) -> Self:
        settings = saved.settings["transformer"]
        tokenizer = Tokenizer.from_str(unpack_strings(saved.arrays["tokenizer"])[0])
        return cls(
            blank_encoder(settings["config"]).float(), Subwords(tokenizer, settings["window"], settings["unknown"])
        )

    def saved(self) -> Saved:
        settings = {"config": settings_of(self.model), "window": self.subwords.window, "unknown": self.subwords.unknown}
        return Saved({"transformer": settings}, {"tokenizer": pack_strings([self.subwords.tokenizer.to_str()])})

    def number(self, batch: Batch) -> NumberedSubwords:
        return NumberedSubwords(self.subwords, batch)

    def pretrained(self) -> list[nn.Parameter]:
        return list(self.model.parameters())

    def forward(self, pieces: Tensor, cases: Tensor, real: Tensor, firsts: Tensor) -> Encoding:
        """The first three are `[window, place]`. `firsts[row, position]` is an index into the windows end to end."""
        states = []
        for first in range(0, len(pieces), step := max(_SUBWORDS_AT_ONCE // pieces.shape[1], 1)):
            some = slice(first, first + step)
            inputs = self.model.get_input_embeddings()(pieces[some]) + 0.05 * self.cases(cases[some])
            states.append(self.model(inputs_embeds=inputs, attention_mask=real[some]).last_hidden_state.flatten(0, 1))
        return Encoding(functional.embedding(firsts, torch.cat(states)))
