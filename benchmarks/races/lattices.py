"""The PyTorch layers, and `Lattice`."""

from functools import partial

from workloads import CORPUS, LABELS, LONG, ONE, TENFOLD

import semicrf
from races.entry import race

# Batch, tokens, labels with O, and the longest segment.
SHAPES = {ONE: (1, 15, 5, 6), CORPUS: (32, 40, 5, 6), TENFOLD: (320, 40, 5, 6), LABELS: (8, 40, 101, 6)}
SHAPES[LONG] = (2, 500, 2, 200)


@race("layers", "`CRF`, a step", "pytorch-crf", SHAPES, name="CRF", decoding=False)
@race("layers", "`CRF`, decoding", "pytorch-crf", SHAPES, name="CRF", decoding=True)
@race("layers", "`HSCRF`, a step", "pytorch-crf", SHAPES, name="HSCRF", decoding=False)
@race("layers", "`HSCRF`, decoding", "pytorch-crf", SHAPES, name="HSCRF", decoding=True)
@race("layers", "`JointCRF`, a step", "pytorch-crf", (ONE, CORPUS, LONG), name="JointCRF", decoding=False)
@race("layers", "`JointCRF`, decoding", "pytorch-crf", (ONE, CORPUS, LONG), name="JointCRF", decoding=True)
def layer(work, name, decoding):
    """A chain is over BIOES tags. Beside a layer that reads an encoder's 128 states, it has a linear map before it."""
    import torch

    batch, tokens, labels, longest = SHAPES[work.name]
    states, count = torch.randn(batch, tokens, 128, requires_grad=True), 4 * labels - 3
    tags, spans = torch.randint(count, (batch, tokens)), [[(2, 2 + longest, 1)]] * batch
    linear = torch.nn.Linear(128, count)

    def job(module, inputs, gold):
        if decoding:
            return torch.no_grad()(lambda: module.decode(inputs()))
        return lambda: module(inputs(), gold).backward()

    from semicrf import nn

    emissions = partial(linear, states)
    if name == "CRF":
        emissions = linear(states).detach().requires_grad_().clone
        yield job(nn.CRF(count), emissions, tags)
    else:
        yield job(getattr(nn, name)(128, labels, outside=0), lambda: states, spans)
    from torchcrf import CRF

    yield job(CRF(count, batch_first=True), emissions, tags)


@race("layers", "`SemiCRF`, log Z and backward", "flash-semicrf", SHAPES, arrays=False)
@race("Python", "`Lattice`, marginals", "flash-semicrf", SHAPES, arrays=True)
def semi_markov(work, arrays):
    import torch

    from semicrf import nn

    batch, tokens, labels, longest = SHAPES[work.name]
    scores, ours = torch.randn(batch, tokens, labels, requires_grad=True), nn.SemiCRF(labels, longest)
    if arrays:
        given = {"token_scores": scores.detach().numpy(), "max_length": longest}
        yield lambda: semicrf.Lattice(None, ours.transitions.detach().numpy(), **given).token_marginals()
    else:
        yield lambda: ours.lattice(scores).log_partition().sum().backward()
    from flash_semicrf import SemiMarkovCRFHead

    flash, lengths = SemiMarkovCRFHead(labels, longest), torch.full((batch,), tokens)
    yield lambda: flash(scores, lengths, False, "streaming")["partition"].sum().backward()
