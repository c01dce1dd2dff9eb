"""A trained network, run by PyTorch."""

from typing import Any

import torch

from semicrf.encoding.context import Context
from semicrf.encoding.model import Front, NetworkModel
from semicrf.encoding.rows import Inputs
from semicrf.encoding.vocabulary import Vocabulary
from semicrf.knowledge.clues import Numbering
from semicrf.lattice.arrays import Floats
from semicrf.neural.devices import choose_device
from semicrf.neural.encoder import Encoder
from semicrf.neural.network import Network
from semicrf.neural.recipes import Noise
from semicrf.neural.recurrent import RecurrentEncoder
from semicrf.storage import Saved, check_shapes


class NeuralModel(NetworkModel):
    exported, threaded = False, True

    def __init__(self, labels: list[str], network: Network) -> None:
        front = Front(
            network.architecture, network.encoder.reader, network.clues.numbering if network.clues else Numbering()
        )
        super().__init__(labels, front, [(own.caps, own.twins) for own in (network.output, network.chain) if own])
        self.network = network.eval()

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (self.labels, self.saved(), "cpu" if self.network.device.type == "cpu" else None)

    @torch.inference_mode()
    def encode(self, inputs: Inputs) -> Floats:
        return self.network.encode(*map(self.network.tensor, inputs)).states.numpy(force=True)

    @torch.inference_mode()
    def score(self, states: Floats, context: Context) -> list[Floats | None]:
        scores = self.network.score(*map(self.network.tensor, (states, *context)))
        return [None if tensor is None else tensor.numpy(force=True) for tensor in scores]

    def saved(self) -> Saved:
        settings, arrays = self.front.saved()
        weights = {f"network.{name}": tensor.numpy(force=True) for name, tensor in self.network.state_dict().items()}
        return Saved(settings, arrays | weights)


def blank_encoder(reader: Any, noise: Noise) -> Encoder:
    if isinstance(reader, Vocabulary):
        return RecurrentEncoder(reader, noise)
    from semicrf.neural.transformer import TransformerEncoder

    return TransformerEncoder.blank(reader)


def restore(labels: list[str], saved: Saved, device: str | None) -> NeuralModel:
    (architecture, reader, clues), place = Front.restore(saved), choose_device(device)
    with torch.random.fork_rng(devices=[]):
        network = Network(architecture, blank_encoder(reader, Noise()), labels, Noise(), clues.names)
    weights = network.state_dict()
    check_shapes(saved.arrays, **{f"network.{name}": tuple(tensor.shape) for name, tensor in weights.items()})
    network.load_state_dict({name: torch.tensor(saved.arrays[f"network.{name}"]) for name in weights})
    return NeuralModel(labels, network.to(place))
