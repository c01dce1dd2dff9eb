import itertools
import math

import pytest
import torch

from semicrf import nn
from semicrf.schemes import split_tag, to_spans

BIO, BIOES = ["O", "B-A", "I-A", "B-B", "I-B"], ["O", "S-A", "B-A", "I-A", "E-A"]


def build(names=None, n=4):
    torch.manual_seed(0)
    layer = nn.CRF(5, tag_names=names).double()
    for parameter in layer.parameters():
        torch.nn.init.normal_(parameter)
    return layer, torch.randn(1, n, 5, dtype=torch.float64, requires_grad=True)


def spans_of(names, tags):
    return to_spans([split_tag(names[tag]) for tag in tags])


def well_formed(names, tags):
    """Whether writing the tags' spans again gives the same tags."""
    written = ["O"] * len(tags)
    for start, end, label in spans_of(names, tags):
        inner = "I" * (end - start - 1)
        written[start:end] = [
            f"{p}-{label}" for p in ("B" + inner if names is BIO else f"B{inner[1:]}E" if inner else "S")
        ]
    return written == [names[tag] for tag in tags]


@pytest.mark.parametrize("names", [None, BIO, BIOES])
def test_every_answer_agrees_with_enumeration(names):
    layer, emissions = build(names)
    paths = [list(tags) for tags in itertools.product(range(5), repeat=4) if not names or well_formed(names, tags)]
    tags = torch.tensor(paths)
    scores = emissions[0, range(4), tags].sum(1) + layer.transitions[tags[:, :-1], tags[:, 1:]].sum(1)
    log_probs = (scores + layer.start_transitions[tags[:, 0]] + layer.end_transitions[tags[:, -1]]).log_softmax(0)
    torch.testing.assert_close(layer(emissions.expand(len(tags), -1, -1), tags, reduction="none"), -log_probs)

    order = log_probs.argsort(descending=True)[:4].tolist()
    assert layer.decode(emissions) == [paths[order[0]]]
    assert layer.top_k(emissions, 4) == [[(paths[index], pytest.approx(log_probs[index].item())) for index in order]]
    expected = torch.einsum("p,pnt->nt", log_probs.exp(), torch.nn.functional.one_hot(tags, 5).double())
    torch.testing.assert_close(layer.marginals(emissions)[0], expected)
    inputs, weights = [emissions, *layer.parameters()], torch.randn_like(expected)
    found, wanted = (
        torch.autograd.grad((m * weights).sum(), inputs) for m in (layer.marginals(emissions)[0], expected)
    )
    torch.testing.assert_close(found, wanted, atol=1e-8, rtol=0)
    if names:
        spans = [(start, end, "A") for end in range(5) for start in range(end)]
        weighted = list(zip(paths, log_probs.tolist(), strict=True))
        sums = [sum(math.exp(p) for path, p in weighted if span in spans_of(names, path)) for span in spans]
        assert layer.span_probabilities(emissions, [spans])[0].tolist() == pytest.approx(sums)


def test_masked_and_ignored_positions_are_removed():
    layer, emissions = build(n=6)
    tags, mask, kept = torch.tensor([[9, 1, -100, 2, 9, 3]]), torch.tensor([[0, 1, 1, 1, 0, 1]]), [1, 3, 5]
    loss = layer(emissions, tags, mask)
    torch.testing.assert_close(loss, layer(emissions[:, kept], tags[:, kept]))
    assert torch.autograd.grad(loss, emissions)[0][0].any(dim=1).nonzero().flatten().tolist() == kept
    assert layer.decode(emissions, mask) == layer.decode(emissions[:, [1, 2, 3, 5]])
    assert (tags.tolist(), mask.sum()) == ([[9, 1, -100, 2, 9, 3]], 4)
    assert (layer(emissions, tags, mask * 0), layer.decode(emissions, mask * 0)) == (0, [[]])
    torch.testing.assert_close(layer(emissions, tags, mask, "token_mean"), loss / 3)


def test_a_long_half_precision_row_keeps_a_small_loss():
    tags = torch.randint(5, (1, 100_000), generator=torch.Generator().manual_seed(0))
    loss = nn.CRF(5)(16 * torch.nn.functional.one_hot(tags, 5).half(), tags)
    assert loss.item() == pytest.approx(
        100_000 * math.log1p(4 * math.exp(-16)), abs=1e-4
    )  # float32 sums move in steps of 0.1


@pytest.mark.parametrize(
    ("tags", "mask", "message"),
    [
        ([[0, 2, 0, 0]], None, r"Row 0: the layer forbids the gold span \(1, 2, 2\)"),
        ([[0, 5, 0, 0]], None, r"tags\[0, 1\] is 5"),
        ([[0, 0]], None, r"expected integers of shape \(1, 4\)"),
        ([[0, 0, 0, 0]], [[1, 1]], "mask has shape"),
        ([[0, 0, 0, 0]], [[0, -1e9, 0, 0]], "other than 0 and 1"),
    ],
)
def test_bad_gold_says_where(tags, mask, message):
    layer, emissions = build(BIO)
    with pytest.raises(ValueError, match=message):
        layer(emissions, torch.tensor(tags), mask and torch.tensor(mask))


def test_unknown_tags_are_summed_over_and_ignored_ones_removed():
    torch.manual_seed(0)
    crf, emissions = nn.CRF(3, tag_names=["O", "B-X", "I-X"]), torch.randn(1, 4, 3)
    torch.nn.init.normal_(crf.transitions)
    only_legal = crf(emissions, torch.tensor([[0, -100, 1, 2]]))
    unknown = torch.tensor([[False, False, True, False]])
    torch.testing.assert_close(crf(emissions, torch.tensor([[0, -100, -100, 2]]), unknown=unknown), only_legal)
    losses = torch.stack([crf(emissions, torch.tensor([[1, -100, tag, 0]])) for tag in range(3)])
    loss = crf(emissions, torch.tensor([[1, -100, 7, 0]]), unknown=unknown)
    torch.testing.assert_close(loss, -torch.logsumexp(-losses, 0))
