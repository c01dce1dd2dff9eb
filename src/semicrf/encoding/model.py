"""A network as a source of lattices, whatever runs it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from semicrf.encoding.architecture import Architecture
from semicrf.encoding.context import Context, context_of
from semicrf.encoding.rows import Inputs, Reader
from semicrf.encoding.vocabulary import Vocabulary
from semicrf.knowledge.clues import Numbering
from semicrf.lattice.arrays import Floats, Parts
from semicrf.lattice.assembly import assemble
from semicrf.storage import Saved, pack_strings, unpack_strings
from semicrf.tagging.batch import Batch

SCORES_IN_A_LAYER = 6


class Front(NamedTuple):
    """All of a network but its weights."""

    architecture: Architecture
    reader: Reader
    clues: Numbering

    def saved(self) -> Saved:
        settings, arrays = self.reader.saved()
        arrays |= {"clues": pack_strings(self.clues.names)} if self.clues else {}
        return Saved({"architecture": self.architecture._asdict(), **settings}, arrays)

    @classmethod
    def restore(cls, saved: Saved) -> "Front":
        architecture = Architecture(**saved.settings["architecture"])
        clues = Numbering(unpack_strings(saved.arrays["clues"]) if architecture.clues else ())
        if architecture.encoder != "transformer":
            return cls(architecture, Vocabulary.restore(architecture, saved), clues)
        from semicrf.encoding.subwords import Subwords

        return cls(architecture, Subwords.restore(saved), clues)


class NetworkModel:
    """`layers` has the caps and the twins of each output layer."""

    def __init__(self, labels: list[str], front: Front, layers: Sequence[Sequence[Any]]) -> None:
        self.name, self.labels, self.front, self.layers = front.architecture.name, labels, front, layers

    def encode(self, inputs: Inputs) -> Floats:
        raise NotImplementedError

    def score(self, states: Floats, context: Context) -> Sequence[Floats | None]:
        """The arguments of `assemble`, for each layer in turn."""
        raise NotImplementedError

    def lattices(self, batch: Batch) -> list[Parts]:
        """The rows are scored as one. The lattice never reads the segments that would cross from one to the next."""
        states = None
        for inputs, positions in self.front.reader.read(batch).pieces():
            found = self.encode(inputs)
            states = np.empty((len(batch.tokens) + 1, found.shape[2]), np.float32) if states is None else states
            states[positions.ravel()] = found.reshape(positions.size, -1)  # padding goes to the spare last place
        assert states is not None
        scores, lattices = self.score(states[:-1], context_of(batch, self.front.clues)), []
        for first, (caps, twins) in zip(range(0, len(scores), SCORES_IN_A_LAYER), self.layers, strict=True):
            parts = assemble(*scores[first : first + SCORES_IN_A_LAYER], max_length=caps, dtype=np.float32)
            lattices.append(parts._replace(firsts=batch.firsts, lengths=batch.lengths, twins=twins))
        return lattices
