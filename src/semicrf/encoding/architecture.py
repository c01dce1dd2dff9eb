"""What a network is made of."""

from typing import NamedTuple


class Architecture(NamedTuple):
    """It is saved with the model. A size of 0 leaves its part out."""

    encoder: str  # cnn, lm or transformer
    layers: str  # crf, gscrf, hscrf or jnt
    max_length: int | None = None
    word: int = 100
    digits_as_zero: bool = True
    case: int = 10
    character: int = 40
    filters: int = 150  # of the character CNN
    reader: int = 128  # each direction of the character language model
    predicted: int = 0  # how many frequent words that model tells apart
    hidden: int = 256  # each direction of the BiLSTM
    output: int = 100
    mentions: int = 200  # the layer that reads a word's other mentions
    clues: int = 0  # the layer that reads a token's clues

    @property
    def name(self) -> str:
        return f"{self.encoder}{'' if self.encoder == 'transformer' else '-blstm'}-{self.layers}"
