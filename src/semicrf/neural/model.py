"""A trained network as a source of lattices."""

import torch

from semicrf.lattice.arrays import Parts
from semicrf.neural.devices import choose_device
from semicrf.neural.encoder import Encoder
from semicrf.neural.network import Network
from semicrf.neural.recipes import Architecture, Noise
from semicrf.neural.recurrent import RecurrentEncoder
from semicrf.storage import Saved, check_shapes, pack_strings, unpack_strings
from semicrf.tagging.batch import Batch


class NeuralModel:
    threaded = True

    def __init__(self, labels: list[str], network: Network) -> None:
        self.name, self.labels, self.network = network.architecture.name, labels, network.eval()

    def lattices(self, batch: Batch) -> list[Parts]:
        return self.network.lattices(batch)

    def saved(self) -> Saved:
        settings, arrays = self.network.encoder.saved()
        arrays |= {f"network.{name}": tensor.numpy(force=True) for name, tensor in self.network.state_dict().items()}
        arrays |= {"clues": pack_strings(self.network.clues.numbering.names)} if self.network.clues else {}
        return Saved({"architecture": self.network.architecture._asdict(), **settings}, arrays)


def restore(labels: list[str], saved: Saved, device: str | None) -> NeuralModel:
    architecture, place = Architecture(**saved.settings["architecture"]), choose_device(device)
    with torch.random.fork_rng(devices=[]):
        if architecture.encoder == "transformer":
            from semicrf.neural.transformer import TransformerEncoder

            encoder: Encoder = TransformerEncoder.restore(saved)
        else:
            encoder = RecurrentEncoder.restore(architecture, saved)
        clues = unpack_strings(saved.arrays["clues"]) if architecture.clues else []
        network = Network(architecture, encoder, labels, Noise(), clues)
    weights = network.state_dict()
    check_shapes(saved.arrays, **{f"network.{name}": tuple(tensor.shape) for name, tensor in weights.items()})
    network.load_state_dict({name: torch.tensor(saved.arrays[f"network.{name}"]) for name in weights})
    return NeuralModel(labels, network.to(place))
