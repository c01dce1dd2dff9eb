"""A network as two ONNX graphs: its encoder, and its output layers with what comes just before them."""

import os
from typing import Any

import onnxruntime

from semicrf.encoding.context import Context
from semicrf.encoding.model import SCORES_IN_A_LAYER, Front, NetworkModel
from semicrf.encoding.rows import Inputs
from semicrf.errors import InputError
from semicrf.lattice.arrays import Floats
from semicrf.storage import Saved
from semicrf.threads import thread_count


class _Graph:
    """Its inputs and outputs are named by their places. Those that it does not need or give are missing."""

    def __init__(self, content: bytes, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors have no common base
            raise ValueError(str(error)) from None
        self._inputs = {given.name: int(given.name.removeprefix("input_")) for given in self._session.get_inputs()}
        self._outputs = [int(given.name.removeprefix("output_")) for given in self._session.get_outputs()]

    def __call__(self, *inputs: Any) -> dict[int, Floats]:
        found = self._session.run(None, {name: inputs[place] for name, place in self._inputs.items()})
        return dict(zip(self._outputs, found, strict=True))


class ExportedModel(NetworkModel):
    exported = True

    def __init__(self, labels: list[str], saved: Saved) -> None:
        super().__init__(labels, Front.restore(saved), saved.settings["graphs"]["layers"])
        # A BiLSTM's steps are too small to share, so its batches go to threads whole.
        self._saved, self.threaded = saved, self.front.architecture.encoder == "transformer"
        wanted = os.environ.get("OMP_NUM_THREADS", "")
        threads = int(wanted) if wanted.isdecimal() else thread_count(None)
        self._encoder = _Graph(saved.arrays["graphs.encoder"].tobytes(), threads if self.threaded else 1)
        self._head = _Graph(saved.arrays["graphs.head"].tobytes(), 1)

    def __reduce__(self) -> tuple[Any, ...]:
        return ExportedModel, (self.labels, self._saved)

    def encode(self, inputs: Inputs) -> Floats:
        return self._encoder(*inputs)[0]

    def score(self, states: Floats, context: Context) -> list[Floats | None]:
        return list(map(self._head(states, *context).get, range(SCORES_IN_A_LAYER * len(self.layers))))

    def saved(self) -> Saved:
        return self._saved


def restore(labels: list[str], saved: Saved, device: str | None) -> ExportedModel:
    if device not in (None, "auto", "cpu"):
        raise InputError(f"An exported model runs on the CPU, so the device cannot be {device!r}.")
    return ExportedModel(labels, saved)
