import pytest
import torch

from semicrf.nn.engine import Scores
from semicrf.nn.lattice import TensorLattice

GOLD = [[(0, 4, 1), (4, 5, 0)], [(0, 1, 0), (1, 3, 0)]]


@pytest.mark.parametrize("transitions", [(2, 2), (2, 5, 2, 2), (2, 5, 2, 2, 2)])
@pytest.mark.parametrize(("token", "max_length"), [((2, 5, 4, 2), None), ((2, 5, 2), 4)])
def test_gradients_of_every_part(transitions, token, max_length):
    torch.manual_seed(0)
    shapes = [(2, 5, 2, 2), transitions, token, (3, 2), (2,), (2,)]

    def sums(*tensors):
        lattice = TensorLattice(Scores(*tensors), [5, 3], max_length)
        return lattice.log_partition(), lattice.log_prob(GOLD)

    assert torch.autograd.gradcheck(
        sums, [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]
    )


def test_a_second_derivative_raises():
    scores = torch.randn(1, 3, 2, 2, requires_grad=True)
    with pytest.raises(NotImplementedError, match="second derivative"):
        torch.autograd.grad(TensorLattice(Scores(scores, None)).log_partition().sum(), scores, create_graph=True)
