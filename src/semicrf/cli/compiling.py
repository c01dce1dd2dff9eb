"""The first run: says that it is compiling, and shares that work with a second process, which is this module."""

import atexit
import subprocess
import sys
from functools import cache
from typing import Any

import numpy as np
from numba.core import event

from semicrf.threads import thread_count


class Compiling(event.Listener):  # type: ignore[misc]
    """Acts once, when a kernel is not in Numba's cache."""

    def __init__(self, threads: int | None, training: bool) -> None:
        self._threads, self._training, self.began = thread_count(threads), training, False
        self._helper: subprocess.Popen[bytes] | None = None

    def on_start(self, _: Any) -> None:
        if self.began:
            return
        self.began = True
        print("Compiling for this machine. Later runs start at once.", file=sys.stderr)
        if self._threads > 1:
            quiet, line = subprocess.DEVNULL, [sys.executable, "-P", "-m", __name__, *["training"] * self._training]
            self._helper = subprocess.Popen(line, stdin=quiet, stdout=quiet, stderr=quiet)
            atexit.register(self.wait)
            atexit.register(self._helper.terminate)

    def on_end(self, _: Any) -> None:
        pass

    def wait(self) -> None:
        """Until the kernels that decode are in the cache."""
        if self._helper:
            self._helper.wait()


@cache
def watch_compiling(threads: int | None, *, training: bool) -> Compiling:
    event.register("numba:compile", compiling := Compiling(threads, training))
    return compiling


def _compile_decoding(training: bool) -> None:
    from semicrf.lattice.arrays import ROLES, pad_labels
    from semicrf.linear.scoring import parts_with
    from semicrf.tagging.decoding import Decoding, best_spans, decode, span_probabilities

    token = pad_labels(np.zeros((1, len(ROLES), 1)), np.float32)
    parts = parts_with(pad_labels(np.zeros((5, 1))), 1, token, token[:, :1].copy(), np.array([0]), np.array([1]))
    if training:
        span_probabilities(parts, best_spans([parts], 1, 0.0), 1.0)
    decode([parts], 1, Decoding(), True)


if __name__ == "__main__":
    _compile_decoding("training" in sys.argv)
