"""An encoder under one or two output layers."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from semicrf.lattice.arrays import Parts
from semicrf.lattice.assembly import SpanRows
from semicrf.neural.blocks import Dropout
from semicrf.neural.encoder import Encoder, Encoding, positions_of
from semicrf.neural.mentions import Memory, Mentions
from semicrf.neural.recipes import Architecture, Noise
from semicrf.nn import GSCRF, HSCRF
from semicrf.nn.layer import SpanLayer
from semicrf.nn.pair_crf import PairCRF
from semicrf.spans import OUTSIDE
from semicrf.tagging.batch import Batch

_ROWS_AT_ONCE, _TOKENS_AT_ONCE = 128, 2000


class Network(nn.Module):
    """The layer over segments reads an affine map of the encoder's states. So does the chain, if mentions change it."""

    def __init__(self, architecture: Architecture, encoder: Encoder, labels: list[str], noise: Noise) -> None:
        super().__init__()
        self.architecture, self.encoder, self._noise = architecture, encoder, noise
        size, layers = architecture.output, architecture.layers
        outside = labels.index(OUTSIDE) if OUTSIDE in labels else None
        self.dropout = Dropout(noise.states)
        self.projection = nn.Linear(encoder.size, size) if layers != "crf" or architecture.mentions else None
        self.mentions = Mentions(size, architecture.mentions) if architecture.mentions else None
        self.output: SpanLayer | None = None
        self.chain: PairCRF | None = None
        if layers == "gscrf":
            self.output = GSCRF(size, len(labels), architecture.max_length or 0, outside=outside)
        elif layers != "crf":
            self.output = HSCRF(size, len(labels), architecture.max_length, outside=outside)
        if layers in ("crf", "jnt"):
            self.chain = PairCRF(size if self.mentions else encoder.size, len(labels), outside=outside)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def new_memory(self, batch: Batch) -> Memory | None:
        return Memory(batch, self.architecture.output).to(self.device) if self.mentions else None

    def _encode(self, inputs: tuple[NDArray[Any], ...]) -> Encoding:
        states, loss = self.encoder(*map(self.tensor, inputs))
        states = self.dropout(states)
        return Encoding(self.projection(states) if self.projection and self.mentions else states, loss)

    def _for_segments(self, states: Tensor) -> Tensor:
        return self.projection.forward(states) if self.projection and not self.mentions else states

    def forward(
        self, inputs: tuple[NDArray[Any], ...], batch: Batch, rows: NDArray[Any], spans: SpanRows, memory: Memory | None
    ) -> Tensor:
        """The training loss of some rows of a batch."""
        states, loss = self._encode(inputs)
        lengths = batch.lengths[rows]
        if self.mentions and memory:
            positions = self.tensor(positions_of(batch, rows))
            real = torch.arange(positions.shape[1], device=self.device) < self.tensor(lengths)[:, None]
            memory.write(positions[real], states[real])
            shown = torch.rand(len(rows), 1, 1, device=self.device) >= self._noise.documents
            states = self.mentions(states, memory.read(positions) * shown)
        if self.output:
            loss = loss + self.output(self._for_segments(states), spans, lengths)
        if self.chain:
            loss = loss + self.chain(states, spans, lengths)
        return torch.as_tensor(loss)

    @torch.inference_mode()
    def lattices(self, batch: Batch) -> list[Parts]:
        numbered, count = self.encoder.number(batch), len(batch.tokens)
        states = torch.empty(
            count, self.architecture.output if self.mentions else self.encoder.size, device=self.device
        )
        for rows in numbered.groups(None, _ROWS_AT_ONCE, _TOKENS_AT_ONCE):
            positions = self.tensor(positions_of(batch, rows))
            real = torch.arange(positions.shape[1], device=self.device) < self.tensor(batch.lengths[rows])[:, None]
            states[positions[real]] = self._encode(numbered.take(rows)).states[real]
        if self.mentions and (memory := self.new_memory(batch)):
            every = torch.arange(count, device=self.device)
            memory.write(every, states)
            states = self.mentions(states, memory.read(every))
        # The rows are scored as one. The lattice never reads the segments that would cross from one to the next.
        lattices = [self.output.lattice(self._for_segments(states[None]))] if self.output else []
        if self.chain:
            firsts = torch.zeros(count + 1, dtype=torch.bool).index_fill_(0, torch.from_numpy(batch.firsts), True)
            lattices.append(self.chain.lattice(states[None], firsts=firsts[:count].to(self.device)))
        return [lattice.parts._replace(firsts=batch.firsts, lengths=batch.lengths) for lattice in lattices]
