"""A Hugging Face token-classification model with one of our layers as its head.

Importing this module lets `AutoModelForTokenClassification.from_pretrained` open such models.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Self

from semicrf.nn.encoders import blank_encoder, pretrained_encoder, settings_of

# isort: split
import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForTokenClassification, PretrainedConfig, PreTrainedModel
from transformers.modeling_outputs import TokenClassifierOutput

from semicrf.errors import InputError
from semicrf.nn.chain import Scheme
from semicrf.nn.crf import CRF, IGNORED
from semicrf.nn.hscrf import HSCRF
from semicrf.nn.joint import JointCRF
from semicrf.schemes import Tag, split_tag, to_spans
from semicrf.spans import OUTSIDE, Span

_SPAN_LAYERS: dict[str, type[HSCRF | JointCRF]] = {"hscrf": HSCRF, "jnt": JointCRF}
_UNCHOSEN = -1e4


def first_subwords(encoding: Any) -> Tensor:
    """`[batch, position]`: where each word starts, in a fast tokenizer's padded output."""
    rows = [pairwise([None, *encoding.word_ids(row)]) for row in range(len(encoding["input_ids"]))]
    return torch.tensor([[word not in (None, before) for before, word in row] for row in rows])


class SpanTaggerConfig(PretrainedConfig):  # type: ignore[no-untyped-call]
    model_type = "semicrf"

    def __init__(self, backbone: Mapping[str, Any] | None = None, head: str = "hscrf", **options: Any) -> None:
        self.backbone, self.head = backbone, head
        super().__init__(**options)


class SpanTagger(PreTrainedModel):  # type: ignore[no-untyped-call]
    """Its labels are tags, with -100 on special tokens and on each subword but a word's first."""

    config_class = SpanTaggerConfig
    base_model_prefix = "encoder"
    accepts_loss_kwargs = False  # so that the Trainer divides the loss when it accumulates gradients

    def __init__(self, config: SpanTaggerConfig) -> None:
        super().__init__(config)
        names = [name for _, name in sorted((config.id2label or {}).items())]
        self._tags = [tag for tag in map(split_tag, names) if tag]
        if len(self._tags) < len(names) or (OUTSIDE, "") not in self._tags:
            raise InputError(f"The tags are {names}; expected O, and names such as B-PER and I-PER.")
        self._scheme, self._labels = Scheme(self._tags), ["", *sorted({label for _, label in self._tags if label})]
        self.encoder, self.dropout = blank_encoder(config.backbone or {}), nn.Dropout(0.1)
        size = self.encoder.config.hidden_size
        self.layer: CRF | HSCRF | JointCRF
        if config.head == "crf":
            self.emissions, self.layer = nn.Linear(size, len(names)), CRF(len(names), tag_names=names)
        elif config.head in _SPAN_LAYERS:
            self.layer = _SPAN_LAYERS[config.head](size, len(self._labels), outside=0)
        else:
            raise InputError(f"head is {config.head!r}; expected crf, {' or '.join(_SPAN_LAYERS)}.")
        self.post_init()  # type: ignore[no-untyped-call]

    def _init_weights(self, module: nn.Module) -> None:
        """Every module has set its own."""

    @classmethod
    def from_encoder(cls, name: str, tags: Sequence[str], head: str = "hscrf") -> Self:
        """A new head on a pretrained encoder. `tags` are the names of the label ids, in BIO or BIOES."""
        encoder = pretrained_encoder(name)
        names = {"id2label": dict(enumerate(tags)), "label2id": {tag: index for index, tag in enumerate(tags)}}
        model = cls(SpanTaggerConfig(settings_of(encoder), head, **names))
        model.encoder = encoder
        return model

    def _inputs(self, input_ids: Tensor, attention_mask: Tensor | None, token_type_ids: Tensor | None) -> Tensor:
        types = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        states: Tensor = self.dropout(self.encoder(input_ids, attention_mask=attention_mask, **types)[0])
        return self.emissions.forward(states) if isinstance(self.layer, CRF) else states

    def _spelt(self, ids: list[int], places: list[int]) -> list[tuple[int, int, int]]:
        """The spans that tags spell, as conlleval reads them, by the positions of subwords."""
        if wrong := [index for index in ids if not 0 <= index < len(self._tags)]:
            raise InputError(f"labels holds {wrong[0]}; expected a tag below {len(self._tags)}, or {IGNORED}.")
        tags: list[Tag] = [self._tags[index] for index in ids]
        return [(places[start], places[end - 1] + 1, self._labels.index(y)) for start, end, y in to_spans(tags)]

    def _decode(self, inputs: Tensor, words: Tensor) -> list[list[tuple[int, int, int]]]:
        if isinstance(self.layer, CRF):
            return list(map(self._spelt, self.layer.decode(inputs, words), _places(words)))
        return [[(s.start, s.end, s.label) for s in row] for row in self.layer.decode(inputs, mask=words)]

    def _tag_ids(self, rows: list[list[tuple[int, int, int]]], words: Tensor) -> Tensor:
        ids = torch.full(words.shape, self._tags.index((OUTSIDE, "")))
        for row, (spans, kept) in enumerate(zip(rows, words.tolist(), strict=True)):
            for start, end, y in spans:
                places = [place for place in range(start, end) if kept[place]]
                ids[row, places] = torch.tensor(self._scheme.run(self._labels[y], len(places)))
        return ids.to(words.device)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
        word_mask: Tensor | None = None,
    ) -> TokenClassifierOutput:
        """The loss, and out of training logits that are 0 for the best path's tags and very low for the others."""
        if labels is not None:
            word_mask = labels != IGNORED
        if word_mask is None:
            raise InputError("Without labels, the model needs word_mask=first_subwords(encoding) to find the words.")
        inputs, words = self._inputs(input_ids, attention_mask, token_type_ids), word_mask.bool()
        loss: Any = None
        logits: Any = None
        if labels is not None:
            gold = [
                self._spelt(row[places].tolist(), places) for row, places in zip(labels, _places(words), strict=True)
            ]
            loss = self.layer(inputs, self._tag_ids(gold, words) if isinstance(self.layer, CRF) else gold, mask=words)
        if labels is None or not self.training:
            chosen = self._tag_ids(self._decode(inputs, words), words)
            logits = _UNCHOSEN * (chosen[..., None] != torch.arange(len(self._tags), device=chosen.device))
        return TokenClassifierOutput(loss, logits)

    @torch.no_grad()
    def spans(self, encoding: Any) -> list[list[Span[str]]]:
        """For a fast tokenizer's tensors, each row's best spans, in words, with their probabilities."""
        words = first_subwords(encoding)
        given = {name: tensor.to(self.device) for name, tensor in encoding.items()}
        inputs = self._inputs(given["input_ids"], given.get("attention_mask"), given.get("token_type_ids"))
        found = self._decode(inputs, words)
        named = [[(start, end, self._labels[y]) for start, end, y in row] for row in found]
        asked: Any = named if isinstance(self.layer, CRF) else found
        rows = zip(named, self.layer.span_probabilities(inputs, asked, mask=words), strict=True)
        return [
            [Span(ids[a], ids[b - 1] + 1, y, probability=p) for (a, b, y), p in zip(spans, sure.tolist(), strict=True)]
            for (spans, sure), ids in zip(rows, map(encoding.word_ids, range(len(words))), strict=True)
        ]


def _places(words: Tensor) -> list[list[int]]:
    return [row.nonzero()[:, 0].tolist() for row in words.cpu()]


AutoConfig.register(SpanTaggerConfig.model_type, SpanTaggerConfig)
AutoModelForTokenClassification.register(SpanTaggerConfig, SpanTagger)
