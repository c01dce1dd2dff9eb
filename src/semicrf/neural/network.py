"""An encoder under one or two output layers."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from semicrf.encoding.architecture import Architecture
from semicrf.encoding.context import clues_at
from semicrf.encoding.rows import Inputs, positions_of
from semicrf.knowledge.clues import Sparse
from semicrf.lattice import inference
from semicrf.lattice.arrays import Ints
from semicrf.lattice.masks import agreeing
from semicrf.lattice.paths import SpanRows, assemble_segments
from semicrf.neural.blocks import Adjustment, Dropout, sum_by
from semicrf.neural.clues import ClueReader
from semicrf.neural.encoder import Encoder, Encoding
from semicrf.neural.mentions import Memory, recall
from semicrf.neural.recipes import Noise
from semicrf.nn import GSCRF, HSCRF
from semicrf.nn.layer import SpanLayer
from semicrf.nn.pair_crf import PairCRF
from semicrf.spans import OUTSIDE
from semicrf.tagging.batch import Batch


class Gold(NamedTuple):
    spans: SpanRows  # for each row in hand
    unknown: NDArray[np.bool_]  # [position in the whole batch]
    cost: float | None  # of an unmarked span, if only some are marked
    row_weight: float = 1.0  # multiplies the mean over rows, in a process that has only some of a step's
    token_weight: float = 1.0  # and the mean over tokens


class Beside(NamedTuple):
    """What a network reads of a whole batch besides its words."""

    clues: Sparse | None
    memory: Memory | None


@torch.no_grad()
def _tokens_in_spans(layer: SpanLayer, states: Tensor, lengths: Ints, gold: Gold, unknown: NDArray[np.bool_]) -> float:
    parts = layer.lattice(states, lengths).engine.parts
    known = assemble_segments(gold.spans, parts, whole_paths=True, outside=layer.outside, unknown=unknown)
    _, counts = inference.expected_counts(agreeing(parts, known, layer.outside, gold.cost or 0))
    return float(counts.token[..., : (layer.num_labels - 1) * parts.twins].sum())


class Network(nn.Module):
    """The layer over segments reads an affine map of the encoder's states. So does the chain, if mentions change it."""

    def __init__(
        self, architecture: Architecture, encoder: Encoder, labels: list[str], noise: Noise, clues: Iterable[str] = ()
    ) -> None:
        super().__init__()
        self.architecture, self.encoder, self._noise = architecture, encoder, noise
        size, layers = architecture.output, architecture.layers
        outside = labels.index(OUTSIDE) if OUTSIDE in labels else None
        self.dropout = Dropout(noise.states)
        self.projection = nn.Linear(encoder.size, size) if layers != "crf" or architecture.mentions else None
        self.mentions = Adjustment(size, size + 1, architecture.mentions) if architecture.mentions else None
        width = size if self.mentions else encoder.size
        self.clues = ClueReader(clues, width, architecture.clues) if architecture.clues else None
        self.output: SpanLayer | None = None
        self.chain: PairCRF | None = None
        if layers == "gscrf":
            self.output = GSCRF(size, len(labels), architecture.max_length or 0, outside=outside)
        elif layers != "crf":
            self.output = HSCRF(size, len(labels), architecture.max_length, outside=outside)
        if layers in ("crf", "jnt"):
            self.chain = PairCRF(width, len(labels), outside=outside)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def encode(self, *inputs: Tensor) -> Encoding:
        states, loss = self.encoder(*inputs)
        states = self.dropout(states)
        return Encoding(self.projection(states) if self.projection and self.mentions else states, loss)

    def _for_segments(self, states: Tensor) -> Tensor:
        return self.projection.forward(states) if self.projection and not self.mentions else states

    def forward(self, inputs: Inputs, batch: Batch, rows: Ints, gold: Gold, beside: Beside) -> tuple[Tensor, float]:
        """The training loss of some rows of a batch; and if `gold` has a cost, the tokens expected in its spans."""
        states, loss = self.encode(*map(self.tensor, inputs))
        loss = loss * gold.token_weight
        lengths, places = batch.lengths[rows], positions_of(batch, rows)
        if self.clues and beside.clues:
            states = self.clues(states, *map(self.tensor, clues_at(beside.clues, places.ravel())))
        if self.mentions and (memory := beside.memory):
            positions = self.tensor(places)
            real = torch.arange(positions.shape[1], device=self.device) < self.tensor(lengths)[:, None]
            real &= gold.row_weight > 0
            memory.write(positions[real], states[real])
            shown = torch.rand(len(rows), 1, 1, device=self.device) >= self._noise.documents
            states = self.mentions(states, memory.read(positions) * shown)
        free = gold.unknown[places]
        unknown = torch.from_numpy(free) if free.any() else None
        layers: list[tuple[SpanLayer, Tensor]] = [(self.output, self._for_segments(states))] if self.output else []
        layers += [(self.chain, states)] if self.chain else []
        for layer, given in layers:
            loss = loss + gold.row_weight * layer(
                given, gold.spans, lengths, unknown=unknown, unmarked_cost=gold.cost or 0
            )
        expected = 0.0 if gold.cost is None else _tokens_in_spans(*layers[0], lengths, gold, free)
        return torch.as_tensor(loss), expected

    def score(
        self, states: Tensor, firsts: Tensor, groups: Tensor, others: Tensor, *clues: Tensor
    ) -> list[Tensor | None]:
        """In tagging: the scores of each layer in turn, from `encode`'s states for a whole batch and its `Context`."""
        if self.clues:
            states = self.clues(states, *clues)
        if self.mentions:
            states = self.mentions(states, recall(sum_by(groups, states, states)[groups], states, others))
        scores = [*self.output.scores(self._for_segments(states[None]))] if self.output else []
        return scores + ([*self.chain.scores(states[None], firsts)] if self.chain else [])
