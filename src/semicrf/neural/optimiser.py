"""Takes the steps of a schedule, and keeps a moving average of the weights."""

from typing import Any

import torch
from torch import Tensor

from semicrf.neural.network import Network
from semicrf.neural.recipes import Schedule

_BETAS, _WARM_UP, _LARGEST_GRADIENT = (0.9, 0.98), 200, 5.0
_MOMENTUM, _FALL = 0.9, 0.05  # of the paper's SGD
_AVERAGE_EVERY = 4  # steps


class Optimiser:
    def __init__(self, network: Network, average: Network, schedule: Schedule, epochs: int, steps: int) -> None:
        """There are `steps` in each of the `epochs`."""
        self._schedule, self._epochs, self._steps = schedule, epochs, steps
        pairs = [pair for pair in zip(network.parameters(), average.parameters(), strict=True) if pair[0].requires_grad]
        self._weights, self._means = [weight for weight, _ in pairs], [mean for _, mean in pairs]
        slow = set(network.encoder.pretrained())
        self._optimiser: torch.optim.Optimizer
        if schedule.sgd:
            self._optimiser = torch.optim.SGD(self._weights, schedule.rate, _MOMENTUM)
        else:
            groups: list[dict[str, Any]] = [
                {"params": [w for w in self._weights if w in slow], "lr": schedule.pretrained_rate, "weight_decay": 0},
                {"params": [w for w in self._weights if w not in slow]},
            ]
            self._optimiser = torch.optim.AdamW(groups, schedule.rate, _BETAS, weight_decay=schedule.decay, fused=True)
        self._rates = [group["lr"] for group in self._optimiser.param_groups]

    def _share_of_rate(self, step: int) -> float:
        if self._schedule.sgd:
            return 1 / (1 + _FALL * (step // self._steps))
        total = self._epochs * self._steps
        return min((step + 1) / min(_WARM_UP, total / 10), 1) * (1 - step / total)

    def step(self, loss: Tensor, step: int) -> None:
        """`step` counts from 0, through every epoch."""
        for group, rate in zip(self._optimiser.param_groups, self._rates, strict=True):
            group["lr"] = rate * self._share_of_rate(step)
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self._weights, _LARGEST_GRADIENT, foreach=True)
        self._optimiser.step()
        self._optimiser.zero_grad()
        if (step + 1) % _AVERAGE_EVERY == 0 or (step + 1) % self._steps == 0:
            share = min(_AVERAGE_EVERY / min(1 + step / 10, self._schedule.average), 1)
            for mean, weight in zip(self._means, self._weights, strict=True):
                mean.lerp_(weight.detach(), share)

    def state_dict(self) -> dict[str, Tensor]:
        state = self._optimiser.state_dict()["state"]
        return {f"{index}.{name}": tensor for index, own in state.items() for name, tensor in own.items()}

    def load_state_dict(self, tensors: dict[str, Tensor]) -> None:
        state: dict[int, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            index, name = key.split(".")
            state.setdefault(int(index), {})[name] = tensor
        self._optimiser.load_state_dict({**self._optimiser.state_dict(), "state": state})
