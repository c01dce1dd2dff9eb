"""Small modules that the encoders share."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def embedding(count: int, size: int) -> nn.Embedding:
    bound = (3 / size) ** 0.5
    return nn.Embedding(count, size, _weight=torch.empty(count, size).uniform_(-bound, bound))


def sum_by(groups: Tensor, values: Tensor, like: Tensor) -> Tensor:
    """Shaped as `like`: in row g, the sum of the values whose group is g."""
    return torch.zeros_like(like, dtype=values.dtype).scatter_add(0, groups[:, None].expand_as(values), values)


def pick(states: Tensor, places: Tensor) -> Tensor:
    """`states[row, places[row, k]]`, by a lookup, which is faster than `gather` both ways."""
    rows, n, _ = states.shape
    return functional.embedding(places + n * torch.arange(rows, device=places.device)[:, None], states.flatten(0, 1))


class Dropout(nn.Dropout):
    """Draws a byte for each number where PyTorch's draws a float, which on a CPU is a tenth of a training step."""

    def forward(self, input: Tensor) -> Tensor:
        dropped = round(256 * self.p)
        if not (self.training and 0 < dropped < 256):
            return super().forward(input)
        noise = torch.empty(-(-input.numel() // 8), dtype=torch.int64, device=input.device).random_(-(2**63), None)
        kept = noise.view(torch.uint8)[: input.numel()].view(input.shape).ge_(dropped)
        return input * kept.to(input.dtype).mul_(256 / (256 - dropped))


class BiLSTM(nn.Module):
    """The backward direction reads each row reversed within its own length, which is faster than packing."""

    def __init__(self, input_size: int, hidden: int) -> None:
        super().__init__()
        self.onward = nn.LSTM(input_size, hidden, batch_first=True)
        self.back = nn.LSTM(input_size, hidden, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor, ends: Tensor, starts: Tensor) -> tuple[Tensor, Tensor]:
        """The forward states at `ends[row, k]`, and the backward states at `starts[row, k]`."""
        n, last = inputs.shape[1], lengths[:, None] - 1
        mirrored = pick(inputs, (last - torch.arange(n, device=inputs.device)) % n)
        return pick(self.onward(inputs)[0], ends), pick(self.back(mirrored)[0], (last - starts) % n)


class Highway(nn.Module):
    """g relu(W x + b) + (1 - g) x, with dropout on both sides."""

    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.both, self.dropout = nn.Linear(size, 2 * size), Dropout(dropout)

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = self.dropout(inputs)
        changed, gate = self.both(inputs).chunk(2, dim=-1)
        result: Tensor = self.dropout(torch.lerp(inputs.to(gate.dtype), changed.relu(), gate.sigmoid()))
        return result


class Adjustment(nn.Module):
    """Changes each state by what is known beside it, through one hidden layer."""

    def __init__(self, size: int, beside: int, hidden: int) -> None:
        super().__init__()
        self.mix, self.change = nn.Linear(size + beside, hidden), nn.Linear(hidden, size)

    def forward(self, states: Tensor, known: Tensor) -> Tensor:
        mixed = self.mix(torch.cat([states, known.to(states.dtype)], dim=-1))
        return torch.add(states, self.change(mixed.relu()))
