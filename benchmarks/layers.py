"""The PyTorch layers beside pytorch-crf, flash-semicrf and torch-struct, in float32, on two CPU threads or a GPU."""

import argparse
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
GPU_CHAINS = [(1, 15, 9), *CHAINS, (8, 100, 401), (1, 100_000, 9)]
GPU_SEGMENTED = [(1, 15, 6, 5), *SEGMENTED, (256, 100, 8, 100), (4, 2000, 200, 8), (1, 100_000, 16, 8)]
MOST_CELLS = 3e8  # torch-struct holds about batch * tokens * (L * labels)³ numbers


def timed(job, *arguments):
    """The median of as many runs as fit in half a second, after one to warm up; or that one, if it is slow."""

    def finished():
        job(*arguments)
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()

    (first,) = seconds(finished)
    first = first if first > 30 else seconds(finished)[0]
    return first if first > 0.5 else seconds(finished, repeats=min(int(0.5 / first) + 2, 200))[0]


def beside(ours, theirs):
    return f"{1000 * ours:,.2f} ms", f"{1000 * theirs:,.1f} ms ({theirs / ours:,.{0 if theirs > 10 * ours else 1}f}×)"


def backward(loss, *arguments):
    loss(*arguments).sum().backward()


def chain(device, batch, tokens, tags):
    emissions = torch.randn(batch, tokens, tags, requires_grad=True, device=device)
    gold = torch.randint(tags, (batch, tokens), device=device)
    mask = (torch.arange(tokens) < torch.linspace(tokens, tokens // 2, batch)[:, None]).to(device)
    ours, theirs = nn.CRF(tags).to(device), CRF(tags, batch_first=True).to(device)
    ours.load_state_dict(theirs.state_dict())
    start = emissions[:, :512], gold[:, :512], mask[:, :512]
    assert ours.decode(start[0], start[2]) == theirs.decode(start[0], start[2])
    torch.testing.assert_close(ours(*start, "sum"), -theirs(*start), rtol=1e-4, atol=0)
    losses = [timed(backward, layer, emissions, gold, mask) for layer in (ours, theirs)]
    with torch.no_grad():
        decodings = [timed(layer.decode, emissions, mask) for layer in (ours, theirs)]
    row((batch, tokens, tags), *beside(*losses), *beside(*decodings))


def segmented(device, batch, tokens, longest, labels):
    """log Z and its gradient. torch-struct is given its scores ready made."""
    emissions = torch.randn(batch, tokens, labels, requires_grad=True, device=device)
    lengths, gpu = torch.full((batch,), tokens, device=device), emissions.is_cuda
    layer, flash = nn.SemiCRF(labels, longest).to(device), SemiMarkovCRFHead(labels, longest).to(device)
    ours = timed(backward, lambda: layer.lattice(emissions, lengths).log_partition())
    small = not gpu and batch * tokens * (longest * labels) ** 3 < MOST_CELLS

    def with_flash(backend):
        return flash(emissions, lengths, gpu, backend)["partition"]

    backends = ["streaming", "auto"] if small else ["streaming"]  # on larger sizes, "auto" takes minutes
    cells = beside(ours, min(timed(backward, with_flash, backend) for backend in backends))
    if gpu:
        decoders = (
            partial(layer.decode, emissions, lengths),
            partial(flash.decode, emissions, lengths, True, "streaming"),
        )
        cells += beside(*map(timed, decoders))
    elif small:
        edges = torch.randn(batch, tokens, longest + 1, labels, labels, requires_grad=True)
        cells += beside(ours, timed(backward, lambda: SemiMarkovCRF(edges).partition))[1:]
    else:
        cells += ("not run: memory",)
    row((batch, tokens, longest, labels), *cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    gpu = (device := parser.parse_args().device) == "cuda"
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    torch.set_num_threads(2)
    heading("batch, tokens, tags", "`CRF` loss and backward", "pytorch-crf", "`CRF` decoding", "pytorch-crf")
    for size in GPU_CHAINS if gpu else CHAINS:
        chain(device, *size)
    others = ("`SemiCRF` decoding", "flash-semicrf's best score") if gpu else ("torch-struct",)
    heading("batch, tokens, L, labels", "`SemiCRF` log Z and backward", "flash-semicrf", *others)
    for size in GPU_SEGMENTED if gpu else SEGMENTED:
        segmented(device, *size)
