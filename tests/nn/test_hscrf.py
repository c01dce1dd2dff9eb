import pytest
import torch

from semicrf import nn
from tests.lattice.enumeration import roles, segmentations


def random_layer(*arguments, **options):
    torch.manual_seed(0)
    layer = nn.HSCRF(*arguments, **options).double()
    for parameter in layer.parameters():
        torch.nn.init.normal_(parameter)
    return layer


def equation_3(layer, states, start, end, label):
    """A feature vector for each word of the segment, times the weights of its tag."""
    whole = len(layer.positions)
    tail, total = end - start > whole, 0
    for k, role in enumerate(roles(end - start)):
        weights = torch.cat([layer.word[role, label], layer.boundary[role, label], layer.place[role, label]])
        extras = torch.cat([states[end - 1] - states[start], layer.positions[min(k, whole - 1)]])
        total = total + weights @ torch.cat([states[start + k], extras * (not tail)])
    if tail:
        total = total + sum(layer.place[role, label] @ layer.positions[k] for k, role in enumerate(roles(whole)))
    return total


def literal_loss(layer, states, gold, max_length):
    n, labels = len(states), len(layer.transitions)
    segments = {
        (i, j, y): equation_3(layer, states, i, j, y) for j in range(n + 1) for i in range(j) for y in range(labels)
    }

    def score(path):
        ys = [y for _, _, y in path]
        moves = layer.start_scores[ys[0]] + layer.transitions[ys[:-1], ys[1:]].sum() + layer.end_scores[ys[-1]]
        return moves + sum(segments[segment] for segment in path)

    legal = [
        path
        for path in segmentations(n, labels)
        if all(end - start <= (1 if y == layer.outside else max_length or n) for start, end, y in path)
    ]
    return torch.stack([score(path) for path in legal]).logsumexp(0) - score(gold), max(
        legal, key=lambda p: score(p).item()
    )


@pytest.mark.parametrize(
    ("labels", "max_length", "gold"),
    [
        (3, 3, [[(0, 3, 1), (3, 4, 1), (4, 5, 0)], [(0, 1, 0), (1, 3, 2)]]),
        (2, None, [[(0, 7, 1), (7, 8, 0)], [(0, 6, 1)]]),
    ],
)
def test_loss_gradients_and_best_path_are_those_of_equation_3(labels, max_length, gold):
    layer, lengths = random_layer(4, labels, max_length, outside=0, position_size=3), [path[-1][1] for path in gold]
    states = torch.randn(2, max(lengths), 4, dtype=torch.float64, requires_grad=True)
    losses, best = zip(
        *(literal_loss(layer, states[row, :n], gold[row], max_length) for row, n in enumerate(lengths)), strict=True
    )
    loss = layer(states, [[span for span in path if span[2]] for path in gold], torch.tensor(lengths))
    torch.testing.assert_close(loss, sum(losses) / 2)
    inputs = [states, *layer.parameters()]
    torch.testing.assert_close(torch.autograd.grad(loss, inputs), torch.autograd.grad(sum(losses) / 2, inputs))
    assert [list(map(tuple, row)) for row in layer.decode(states, lengths)] == [
        [s for s in path if s[2]] for path in best
    ]


def test_an_empty_row_costs_nothing_and_a_half_precision_loss_is_float32():
    layer, states = nn.HSCRF(4, 2, outside=0), torch.randn(2, 3, 4)
    torch.testing.assert_close(2 * layer(states, [[(0, 2, 1)], []], [3, 0]), layer(states[:1], [[(0, 2, 1)]]))
    loss = layer.bfloat16()(states.bfloat16(), [[], []])
    loss.backward()
    assert loss.dtype == torch.float32
    assert layer.word.grad.abs().sum() > 0


@pytest.mark.parametrize(
    ("spans", "message"), [([(1, 4, 1)], r"forbids the gold span \(1, 4, 1\)"), ([(0, 2, 1), (1, 3, 1)], "overlaps")]
)
def test_a_forbidden_gold_path_names_its_row_and_span(spans, message):
    with pytest.raises(ValueError, match=f"Row 1.*{message}"):
        nn.HSCRF(4, 2, max_length=2, outside=0)(torch.randn(2, 5, 4), [[], spans])
