"""Traces a network into ONNX graphs."""

import io
import logging
import tempfile
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from semicrf.encoding.context import context_of
from semicrf.errors import InputError
from semicrf.neural.model import NeuralModel, restore
from semicrf.spans import Sentence
from semicrf.storage import Saved
from semicrf.tagging.batch import Batch

_MOST_BYTES = 2_000_000_000  # that a protocol buffer holds
_OPSET = 17


class _Part(nn.Module):
    def __init__(self, network: nn.Module, function: Callable[..., Sequence[Tensor | None]]) -> None:
        super().__init__()
        self.network, self.function = network, function

    def forward(self, *inputs: Tensor) -> list[Tensor]:
        zero = inputs[0].flatten()[:0].sum()  # the tracer refuses an output that no input reaches
        return [output + zero if output.ndim < 3 else output for output in self.function(*inputs) if output is not None]


def _graph(part: _Part, arrays: Sequence[Any], free_axes: Sequence[Sequence[int]]) -> bytes:
    inputs, file = tuple(map(torch.from_numpy, arrays)), io.BytesIO()
    axes = {f"input_{place}": list(free) for place, free in enumerate(free_axes)}
    # The newer exporter cannot keep an LSTM's length free. The tracer warns of itself, and of each shape check.
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        outputs = [f"output_{place}" for place, output in enumerate(part.function(*inputs)) if output is not None]
        names: dict[str, Any] = {"input_names": list(axes), "output_names": outputs, "dynamic_axes": axes}
        torch.onnx.export(part.eval(), inputs, file, dynamo=False, opset_version=_OPSET, **names)  # type: ignore[arg-type]
    return file.getvalue()


def quantised(saved: Saved) -> Saved:
    """With an encoder that multiplies in bytes. Weights keep 7 bits, since some CPUs overflow on 8."""
    from onnxruntime.quantization import quantize_dynamic

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "graph.onnx")).write_bytes(saved.arrays["graphs.encoder"].data)
        logging.disable(logging.WARNING)  # its advice to preprocess
        try:
            quantize_dynamic(path, path, ["MatMul", "LSTM"], per_channel=True, reduce_range=True)
        finally:
            logging.disable(logging.NOTSET)
        return Saved(saved.settings, saved.arrays | {"graphs.encoder": np.fromfile(path, np.uint8)})


def traced(model: NeuralModel) -> Saved:
    """What an exported model is saved as."""
    model = model if model.network.device.type == "cpu" else restore(model.labels, model.saved(), "cpu")
    network = model.network
    if sum(weight.nbytes for weight in network.parameters()) > _MOST_BYTES:
        raise InputError(f"The model has over {_MOST_BYTES / 1e9:.0f} GB of weights, the limit of an ONNX graph.")
    batch = Batch.of([Sentence(["One", "row", "is", "longer", "than", "the", "next", "one"]), Sentence(["So", "pad"])])
    inputs, _ = next(model.front.reader.read(batch).pieces())
    encoder = _graph(_Part(network, lambda *given: network.encode(*given)[:1]), inputs, [range(a.ndim) for a in inputs])
    arrays = (
        np.zeros((len(batch.tokens), model.encode(inputs).shape[2]), np.float32),
        *context_of(batch, model.front.clues),
    )
    head = _graph(_Part(network, network.score), arrays, [[0]] * len(arrays))
    settings, saved = model.front.saved()
    graphs = {"graphs.encoder": encoder, "graphs.head": head}
    saved |= {name: np.frombuffer(graph, np.uint8) for name, graph in graphs.items()}
    return Saved({**settings, "graphs": {"layers": model.layers}}, saved)
