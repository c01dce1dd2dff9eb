"""A trained network as a source of lattice parts."""

import numpy as np
import torch

from semicrf.lattice.arrays import Parts
from semicrf.neural.network import Network, Sizes
from semicrf.neural.vocabulary import Encoded, Vocabulary, group_rows
from semicrf.storage import Saved, check_shapes, pack_strings, unpack_strings
from semicrf.tagging.batch import Batch

_ROWS_AT_ONCE, _TOKENS_AT_ONCE = 128, 2000


class NeuralModel:
    name = "cnn-blstm-hscrf"
    threaded = True

    def __init__(self, labels: list[str], vocabulary: Vocabulary, network: Network) -> None:
        self.labels, self._vocabulary, self._network = labels, vocabulary, network.eval()

    def parts(self, batch: Batch) -> Parts:
        encoded = Encoded(self._vocabulary, batch)
        with torch.inference_mode():
            states = torch.empty(len(batch.tokens), self._network.sizes.output)
            for rows in group_rows(batch.lengths, np.arange(len(batch.lengths)), _ROWS_AT_ONCE, _TOKENS_AT_ONCE):
                inputs = encoded.take(rows)
                real = torch.arange(inputs.tokens.shape[1]) < inputs.lengths[:, None]
                states[torch.from_numpy(encoded.positions(rows))[real]] = self._network(inputs)[real]
            # The rows are scored as one. The lattice never reads the segments that would cross from one to the next.
            parts = self._network.output.lattice(states[None]).parts
        return parts._replace(firsts=batch.firsts, lengths=batch.lengths)

    def saved(self) -> Saved:
        arrays = {f"network.{name}": tensor.numpy() for name, tensor in self._network.state_dict().items()}
        arrays["words"], arrays["characters"] = (
            pack_strings(self._vocabulary.words),
            pack_strings(self._vocabulary.characters),
        )
        arrays["fixed_vectors"] = self._vocabulary.fixed
        return Saved({"sizes": self._network.sizes._asdict()}, arrays)


def restore(labels: list[str], saved: Saved) -> NeuralModel:
    settings, arrays = saved
    sizes = Sizes(**settings["sizes"])
    vocabulary = Vocabulary(
        unpack_strings(arrays["words"]), unpack_strings(arrays["characters"]), arrays["fixed_vectors"]
    )
    check_shapes(arrays, fixed_vectors=("words", sizes.word))
    with torch.random.fork_rng(devices=[]):
        network = Network(vocabulary, labels, sizes)
    weights = network.state_dict()
    check_shapes(arrays, **{f"network.{name}": tuple(tensor.shape) for name, tensor in weights.items()})
    network.load_state_dict({name: torch.tensor(arrays[f"network.{name}"]) for name in weights})
    return NeuralModel(labels, vocabulary, network)
