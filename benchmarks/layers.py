"""The PyTorch layers beside pytorch-crf, flash-semicrf and torch-struct, in float32 on two CPU threads."""

import warnings
from functools import partial

import torch
from common import heading, row, seconds
from flash_semicrf import SemiMarkovCRFHead
from torch_struct import SemiMarkovCRF
from torchcrf import CRF

from semicrf import nn

CHAINS = [(10, 30, 9), (32, 100, 17), (8, 512, 73)]  # batch, tokens, tags
SEGMENTED = [(10, 30, 6, 5), (16, 60, 8, 8), (8, 300, 24, 12), (4, 2000, 64, 24)]  # batch, tokens, L, labels
MOST_CELLS = 3e8  # torch-struct holds about batch * tokens * (L * labels)³ numbers


def timed(job):
    """The median of as many runs as fit in a second, after one to warm up; or that one, if it is slow."""
    (first,) = seconds(job)
    first = first if first > 10 else seconds(job)[0]
    return first if first > 1 else seconds(job, repeats=min(int(1 / first) + 2, 200))[0]


def beside(ours, theirs):
    return f"{1000 * theirs:,.1f} ms ({theirs / ours:,.0f}×)"


def backward(loss, *arguments):
    loss(*arguments).sum().backward()


def chain(batch, tokens, tags):
    emissions, gold = torch.randn(batch, tokens, tags, requires_grad=True), torch.randint(tags, (batch, tokens))
    mask = torch.arange(tokens) < torch.linspace(tokens, tokens // 2, batch)[:, None]
    ours, theirs = nn.CRF(tags), CRF(tags, batch_first=True)
    ours.load_state_dict(theirs.state_dict())
    assert ours.decode(emissions, mask) == theirs.decode(emissions, mask)
    torch.testing.assert_close(ours(emissions, gold, mask, "sum"), -theirs(emissions, gold, mask), rtol=1e-4, atol=0)
    losses = [timed(partial(backward, layer, emissions, gold, mask)) for layer in (ours, theirs)]
    with torch.no_grad():
        decodings = [timed(partial(layer.decode, emissions, mask)) for layer in (ours, theirs)]
    row((batch, tokens, tags), *(cell for a, b in (losses, decodings) for cell in (f"{1000 * a:.2f} ms", beside(a, b))))


def segmented(batch, tokens, longest, labels):
    """log Z and its gradient. torch-struct is given its scores ready made."""
    emissions, lengths = torch.randn(batch, tokens, labels, requires_grad=True), torch.full((batch,), tokens)
    layer, flash = nn.SemiCRF(labels, longest), SemiMarkovCRFHead(labels, longest)
    ours = timed(partial(backward, lambda: layer.lattice(emissions, lengths).log_partition()))
    small = batch * tokens * (longest * labels) ** 3 < MOST_CELLS

    def with_flash(backend):
        return flash(emissions, lengths, False, backend)["partition"]

    backends = ["streaming", "auto"] if small else ["streaming"]  # on larger sizes, "auto" takes minutes
    cells = [beside(ours, min(timed(partial(backward, with_flash, backend)) for backend in backends))]
    if small:
        edges = torch.randn(batch, tokens, longest + 1, labels, labels, requires_grad=True)
        cells.append(beside(ours, timed(partial(backward, lambda: SemiMarkovCRF(edges).partition))))
    else:
        cells.append("not run: memory")
    row((batch, tokens, longest, labels), f"{1000 * ours:.2f} ms", *cells)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    torch.set_num_threads(2)
    heading("batch, tokens, tags", "`CRF` loss and backward", "pytorch-crf", "`CRF` decoding", "pytorch-crf")
    for size in CHAINS:
        chain(*size)
    heading("batch, tokens, L, labels", "`SemiCRF` log Z and backward", "flash-semicrf", "torch-struct")
    for size in SEGMENTED:
        segmented(*size)
