"""What must hold for every layer that takes spans."""

import math

import pytest
import torch

from semicrf import nn
from semicrf.lattice.segments import roles_of
from semicrf.nn.pair_crf import PairCRF
from tests.lattice.enumeration import segmentations, triples

LAYERS = {
    "SemiCRF": lambda: nn.SemiCRF(3, outside=0),
    "SemiCRF with a cap": lambda: nn.SemiCRF(3, 3, outside=0),
    "HSCRF": lambda: nn.HSCRF(3, 3, outside=0, position_size=2),
    "GSCRF": lambda: nn.GSCRF(3, 3, 3, outside=0),
    "PairCRF": lambda: PairCRF(3, 3, outside=0),
    "JointCRF": lambda: nn.JointCRF(3, 3, 3, outside=0, position_size=2),
}
GOLD, LENGTHS = [[(0, 2, 1), (2, 4, 1)], [(1, 2, 2)], []], [5, 2, 0]
every_layer = pytest.mark.parametrize("name", LAYERS)


def build(name, n=5):
    torch.manual_seed(0)
    layer = LAYERS[name]().double()
    for parameter in layer.parameters():
        torch.nn.init.normal_(parameter, std=0.7)
    return layer, torch.randn(3, n, 3, dtype=torch.float64, requires_grad=True)


def every_reading(n, cap):
    paths = (path for path in segmentations(n, 3) if all(end - start <= (cap if y else 1) for start, end, y in path))
    return [tuple(span for span in path if span[2]) for path in paths]


@pytest.mark.parametrize("name", [name for name in LAYERS if name != "JointCRF"])
def test_every_answer_comes_from_the_distribution_that_the_loss_defines(name):
    layer, inputs = build(name, 4)
    inputs, readings = inputs[:1], every_reading(4, 3 if name in ("GSCRF", "SemiCRF with a cap") else 4)
    losses = layer(inputs.expand(len(readings), -1, -1), readings, reduction="none")
    probability = dict(zip(readings, (-losses).exp().tolist(), strict=True))
    assert sum(probability.values()) == pytest.approx(1)

    highest, ranked = pytest.approx(sorted(probability.values(), reverse=True)[:5]), layer.top_k(inputs, 5)[0]
    assert probability[triples(layer.decode(inputs)[0])] == pytest.approx(max(probability.values()))
    assert [probability[triples(spans)] for spans, _ in ranked] == highest
    assert [math.exp(log_prob) for _, log_prob in ranked] == highest
    spans = [(start, end, y) for end in range(5) for start in range(end) for y in (1, 2)]
    expected = [sum(p for reading, p in probability.items() if span in reading) for span in spans]
    assert layer.span_probabilities(inputs, [spans])[0].tolist() == pytest.approx(expected)
    covering = [
        [sum(p for (i, j, y), p in zip(spans, expected, strict=True) if i <= k < j and y == label) for label in (1, 2)]
        for k in range(4)
    ]
    torch.testing.assert_close(layer.marginals(inputs)[0, :, 1:], torch.tensor(covering, dtype=torch.float64))


@every_layer
def test_rows_of_different_lengths_are_each_as_if_alone(name):
    layer, inputs = build(name)
    before = inputs.detach().clone()
    losses, decoded = layer(inputs, GOLD, LENGTHS, reduction="none"), layer.decode(inputs, LENGTHS)
    for row, n in enumerate(LENGTHS):
        torch.testing.assert_close(layer(inputs[row : row + 1, :n], [GOLD[row]]), losses[row])
        assert layer.decode(inputs[row : row + 1, :n]) == [decoded[row]]
    assert (losses[2], decoded[2]) == (0, [])
    torch.testing.assert_close(layer(inputs, GOLD, LENGTHS), losses.mean())
    assert torch.equal(inputs, before)


@every_layer
def test_masked_positions_are_removed_and_offsets_still_count_them(name):
    layer, inputs = build(name, 6)
    mask, places = torch.tensor([[0, 1, 1, 0, 1, 1]]), [1, 2, 4, 5]
    inputs, packed = inputs[:1], inputs[:1, places]
    torch.testing.assert_close(layer(inputs, [[(2, 5, 1)]], mask=mask), layer(packed, [[(1, 3, 1)]]))
    marginals = layer.marginals(inputs, mask=mask)
    torch.testing.assert_close(marginals[:, places], layer.marginals(packed))
    assert not marginals[:, [0, 3]].any()
    for (found, _), (expected, _) in zip(layer.top_k(inputs, 6, mask=mask)[0], layer.top_k(packed, 6)[0], strict=True):
        assert triples(found) == tuple((places[start], places[end - 1] + 1, y) for start, end, y in expected)
    with pytest.raises(ValueError, match=r"Row 0: the span \(3, 4, 1\).*wholly masked"):
        layer(inputs, [[(3, 4, 1)]], mask=mask)


@every_layer
def test_the_loss_and_the_marginals_pass_gradcheck(name):
    layer, inputs = build(name)
    assert torch.autograd.gradcheck(lambda x: (layer(x, GOLD, LENGTHS), layer.marginals(x, LENGTHS)), inputs)


@every_layer
def test_span_probabilities_refuse_a_derivative(name):
    layer, inputs = build(name)
    with pytest.raises(NotImplementedError, match="no derivative"):
        layer.span_probabilities(inputs, GOLD, LENGTHS)[0].sum().backward()


@every_layer
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_under_autocast_the_loss_is_float32(name, dtype):
    layer, inputs = build(name)
    expected, layer, inputs = layer(inputs, GOLD, LENGTHS), layer.float(), inputs.detach().to(dtype).requires_grad_()
    with torch.autocast("cpu", dtype):
        loss = layer(inputs, GOLD, LENGTHS)
    loss.backward()
    assert (loss.dtype, inputs.grad.dtype) == (torch.float32, dtype)
    assert loss.item() == pytest.approx(expected.item(), rel=0.03)


@every_layer
def test_100_000_tokens(name):
    layer, inputs = build(name, 100_000)
    inputs = inputs[:1].detach().float().requires_grad_()
    layer.float()(inputs, [[(5, 8, 1)]]).backward()
    assert inputs.grad.isfinite().all()
    torch.testing.assert_close(layer.marginals(inputs).sum(dim=2), torch.ones(1, 100_000))


@pytest.mark.filterwarnings("ignore")  # PyTorch's compiler warns of its own deprecations and of each graph break
def test_layers_work_inside_a_compiled_model():
    (joint, inputs), (semi, _), crf = build("JointCRF"), build("SemiCRF"), nn.CRF(3).double()

    def model(x):
        x = x.tanh()
        lattice = semi.lattice(x, LENGTHS)
        return joint(x, GOLD, LENGTHS) + crf(
            x, torch.ones(3, 5, dtype=int)
        ) + lattice.log_partition().sum(), semi.decode(x)

    (loss, spans), (expected, expected_spans) = torch.compile(model, backend="aot_eager")(inputs), model(inputs)
    torch.testing.assert_close(torch.autograd.grad(loss, inputs), torch.autograd.grad(expected, inputs))
    assert spans == expected_spans


def test_joint_decoding_takes_the_candidate_with_the_lower_sum_of_losses():
    (layer, _), winners = build("JointCRF"), set()
    states = torch.randn(40, 6, 3, dtype=torch.float64)
    for row, chosen in enumerate(layer.decode(states)):
        alone = states[row : row + 1]
        candidates = [layer.hscrf.decode(alone)[0], layer.crf.decode(alone)[0]]
        legal = [spans for spans in candidates if all(span.end - span.start <= 3 for span in spans)]
        assert chosen == min(legal, key=lambda spans: layer(alone, [spans]).item())
        winners.add((candidates.index(chosen), len(legal)))
    assert winners == {(0, 1), (0, 2), (1, 2)}


def test_gscrf_scores_a_segment_by_its_node():
    layer, states = build("GSCRF", 3)

    def node(start, end):
        if end - start == 1:
            return states[0, start]
        left, right = node(start, end - 1), node(start + 1, end)
        candidate, *gates = layer.join(torch.cat([left, right])).view(4, 3)
        return (torch.stack(gates).softmax(0) * torch.stack([4 * candidate.sigmoid() - 2, left, right])).sum(0)

    expected = layer.score(node(0, 3))[2] + layer.start_scores[2] + layer.end_scores[2]
    torch.testing.assert_close(
        layer.lattice(states[:1]).log_partition()[0] - layer(states[:1], [[(0, 3, 2)]]), expected
    )


def test_the_pair_crf_is_a_chain_over_bioes_tags():
    layer, states = build("PairCRF", 4)
    pairs, readings = layer.pairs(states[0]).view(4, 10, 9), every_reading(4, 4)

    def score(reading):
        tags = [0] * 4
        for start, end, y in reading:
            tags[start:end] = [4 * y - 3 + role for role in roles_of(end - start)]
        return pairs[range(4), [9, *tags[:-1]], tags].sum() + layer.end_scores[tags[-1]]

    losses = layer(states[:1].expand(len(readings), -1, -1), readings, reduction="none")
    torch.testing.assert_close(-losses, torch.stack(list(map(score, readings))).log_softmax(0))


@pytest.mark.parametrize("name", [name for name in LAYERS if name != "JointCRF"])
@pytest.mark.parametrize("cost", [0, 0.7])
def test_unknown_labels_are_summed_over(name, cost):
    layer, inputs = build(name)
    inputs, readings = inputs[:1], every_reading(5, 3 if name in ("GSCRF", "SemiCRF with a cap") else 5)
    agree = [r for r in readings if (3, 5, 1) in r and all(start > 0 for start, _, _ in r)]
    losses = layer(inputs.expand(len(agree), -1, -1), agree, reduction="none")
    expected = -torch.logsumexp(-losses - cost * torch.tensor([len(r) - 1.0 for r in agree]).double(), 0)
    loss = layer(inputs, [[(3, 5, 1)]], unknown=torch.tensor([[0, 1, 1, 1, 0]]), unmarked_cost=cost)
    torch.testing.assert_close(loss, expected)
    wanted = [inputs, *layer.parameters()]
    torch.testing.assert_close(torch.autograd.grad(loss, wanted), torch.autograd.grad(expected, wanted))
