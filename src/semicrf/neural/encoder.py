"""What the network needs from an encoder."""

from typing import NamedTuple

from torch import Tensor, nn

from semicrf.encoding.rows import Reader


class Encoding(NamedTuple):
    states: Tensor  # [row, position, size]
    loss: Tensor | float = 0.0  # of the encoder's own, in training


class Encoder(nn.Module):
    """Its `forward` gives an `Encoding`. Padding reaches no real token's state, so a batch changes no result."""

    size: int
    reader: Reader

    def pretrained(self) -> list[nn.Parameter]:
        """The weights that learn slowly."""
        raise NotImplementedError
