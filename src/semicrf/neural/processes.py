"""Training in several processes, as `torchrun` starts them. In one process, each function does next to nothing."""

import atexit
import os

import torch
from torch import Tensor, distributed, nn


def count() -> int:
    return distributed.get_world_size() if distributed.is_available() and distributed.is_initialized() else 1


def rank() -> int:
    return distributed.get_rank() if count() > 1 else 0


def join(device: torch.device) -> torch.device:
    """Join the other processes, if there are any, and give this one's device. They stay joined for the next run."""
    if int(os.environ.get("WORLD_SIZE", 1)) > 1 and "RANK" in os.environ:
        if device.type == "cuda":
            torch.cuda.set_device(device := torch.device("cuda", int(os.environ["LOCAL_RANK"])))
        if count() == 1:
            distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
            atexit.register(distributed.destroy_process_group)
    return device


def shared(network: nn.Module) -> nn.Module:
    """Its gradients are the mean of every process's."""
    return nn.parallel.DistributedDataParallel(network, find_unused_parameters=True) if count() > 1 else network


def summed(*numbers: float) -> list[float]:
    if count() == 1:
        return list(numbers)
    distributed.all_reduce(total := torch.tensor(numbers, dtype=torch.float64))
    return total.tolist()


def gathered(own: Tensor) -> Tensor:
    """Every process's, end to end."""
    if count() == 1:
        return own
    sizes = list(map(int, summed(*(len(own) * (other == rank()) for other in range(count())))))
    every = own.new_zeros(sum(sizes), *own.shape[1:])
    every[sum(sizes[: rank()]) :][: len(own)] = own
    distributed.all_reduce(every)
    return every
