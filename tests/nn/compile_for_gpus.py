"""A script: compiles every Triton kernel for a GPU that need not be there, runs none, and prints their names."""

import sys
from unittest import mock

import torch
import triton
from triton.backends.compiler import GPUTarget

from semicrf import nn
from semicrf.nn.gpu.engine import TritonEngine


def compile_only(engine, kernel, grid, scores, *others):
    arguments = (scores, engine._limits, engine._rows, *others)
    assert kernel.warmup(*arguments, grid=grid, num_warps=engine._warps).asm["cubin"]
    print(kernel.__name__)


def zeros(engine, *shape, dtype=torch.float64):
    return torch.zeros(shape, dtype=dtype)


if __name__ == "__main__":
    target = GPUTarget("cuda", int(sys.argv[1]), 32)
    triton.runtime.driver.set_active(mock.Mock(get_current_target=lambda: target))
    with (
        mock.patch("semicrf.nn.lattice.suits_triton", return_value=True),
        mock.patch("semicrf.lattice.inference.walked_segments"),
        mock.patch.multiple(TritonEngine, _launch=compile_only, _new=zeros),
    ):
        joint, states = nn.JointCRF(4, 3, outside=0), torch.randn(1, 5, 4)
        joint(states, [[]]).backward()
        joint.hscrf(states, [[]], unknown=torch.ones(1, 5)).backward()
        joint.span_probabilities(states, [[(0, 1, 1)]])
        nn.CRF(4).lattice(states).engine.best_paths()
        joint.hscrf.lattice(states).engine.best_paths()
