"""The Triton kernels: on a GPU if there is one, and otherwise in Triton's interpreter, which is slow."""

import copy
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import Phase, assume, given, settings

from semicrf import nn
from semicrf.errors import InputError
from semicrf.lattice.assembly import assemble
from semicrf.nn.engine import Scores
from semicrf.nn.lattice import TensorLattice
from tests.lattice import test_against_enumeration as properties
from tests.lattice import test_numerics as numerics
from tests.lattice.enumeration import cases, segmentations
from tests.nn.test_layers import GOLD, LAYERS, LENGTHS, build

pytest.importorskip("triton")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning")  # the interpreter's
GPU = torch.cuda.is_available()
DEVICE = "cuda" if GPU else "cpu"
needs_a_gpu = pytest.mark.skipif(not GPU, reason="too long for the interpreter")


@contextmanager
def triton(*, host=False):
    """Within it, the Triton kernels run; and unless `host`, copying scores to the CPU kernels fails."""
    with (
        mock.patch("semicrf.nn.lattice.suits_triton", return_value=True),
        mock.patch("semicrf.nn.host.assemble", assemble if host else None),
    ):
        yield


class AsArrays:
    """`semicrf.Lattice`, by way of a `TensorLattice` on `DEVICE`."""

    def __init__(self, scores, transitions, lengths=None, max_length=None, **others):
        given = {"scores": scores, "transitions": transitions, **others}
        self.tensors = {
            name: None if array is None else torch.tensor(np.array(array, float), device=DEVICE, requires_grad=True)
            for name, array in given.items()
        }
        self.lattice = TensorLattice(Scores(**self.tensors), lengths, max_length)

    def __getattr__(self, verb):
        def plain(value):
            if isinstance(value, list):
                return list(map(plain, value))
            return value.numpy(force=True) if isinstance(value, torch.Tensor) else value

        return lambda *arguments, **options: plain(getattr(self.lattice, verb)(*arguments, **options))


def layer_cases():
    """Those with a part that says how long the rows are, and no transitions by span, as every layer's are."""

    def suits(case):
        given = case.arguments
        return given["transitions"].ndim < 5 and not (given["scores"] is None and given["token_scores"] is None)

    return cases().filter(suits)


@settings(max_examples=60 if GPU else 25, phases=[Phase.generate])
@given(layer_cases())
def test_the_properties_of_the_cpu_kernels_hold(case):
    solvable = case.only([row for row, paths in enumerate(case.paths) if paths])
    with triton(), mock.patch("tests.lattice.enumeration.Lattice", AsArrays):
        properties.test_log_partition.hypothesis.inner_test(case)
        assume(any(solvable.lengths))
        for test in (
            properties.test_marginals,
            properties.test_token_marginals,
            properties.test_spans_of_any_length_have_their_probability,
            properties.test_best_path_has_the_highest_score,
        ):
            test.hypothesis.inner_test(solvable)


@settings(max_examples=40 if GPU else 15, phases=[Phase.generate])
@given(layer_cases())
def test_log_prob_and_its_gradient_for_every_part_are_the_cpu_kernels(case):
    case, random = case.only([row for row, paths in enumerate(case.paths) if paths]), np.random.default_rng(0)
    assume(any(case.lengths))
    every = [list(segmentations(n, case.labels)) for n in case.lengths]
    paths, weights = [own[random.integers(len(own))] for own in every], torch.tensor(random.normal(size=len(every)))

    def answers():
        arrays = AsArrays(**case.arguments)
        log_prob, inputs = arrays.lattice.log_prob(paths), [t for t in arrays.tensors.values() if t is not None]
        return log_prob, torch.autograd.grad(log_prob, inputs, weights.to(DEVICE))

    with mock.patch("semicrf.nn.lattice.suits_triton", return_value=False):
        expected = answers()
    with triton():
        torch.testing.assert_close(answers(), expected, rtol=1e-9, atol=1e-9)


def assert_as_on_the_cpu(layer, inputs, ask, tolerance=1e-7):
    """`ask` gives a loss, and other answers. They are compared, and so is the loss's gradient."""

    def answers(device):
        own, given = copy.deepcopy(layer).to(device), inputs.detach().to(device).requires_grad_()
        loss, *others = ask(own, given)
        return loss, torch.autograd.grad(loss, [given, *own.parameters()]), others

    expected = answers("cpu")
    with triton():
        found = answers(DEVICE)
    assert found[0].device.type == DEVICE
    torch.testing.assert_close(found, expected, rtol=tolerance, atol=tolerance, check_device=False)


def plain(rows):
    return [[tuple(span) for span in row] for row in rows]


@pytest.mark.parametrize("name", LAYERS if GPU else ["SemiCRF", "GSCRF", "JointCRF"])
def test_span_layers_answer_as_on_the_cpu_without_copying_scores(name):
    unknown, weights = torch.arange(15).view(3, 5) % 4 == 0, torch.linspace(-1, 1, 45).view(3, 5, 3)

    def ask(layer, inputs):
        loss = layer(inputs, GOLD, LENGTHS) + layer(inputs, GOLD, LENGTHS, unknown=unknown, unmarked_cost=0.5)
        loss = loss + (layer.marginals(inputs, LENGTHS) * weights.to(inputs)).sum()
        return loss, plain(layer.decode(inputs, LENGTHS)), layer.span_probabilities(inputs, GOLD, LENGTHS)

    assert_as_on_the_cpu(*build(name), ask)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_crf_answers_as_on_the_cpu_without_copying_scores(dtype):
    torch.manual_seed(0)
    layer, tags = nn.CRF(3, tag_names=["O", "B-X", "I-X"]), torch.tensor([[1, -100, 2, 0], [0, 0, 1, 1]])
    torch.nn.init.normal_(layer.transitions)

    def ask(layer, inputs):
        mask, spans = torch.tensor([[1, 1, 1, 1], [1, 0, 1, 1]], device=inputs.device), [[(0, 2, "X")], [(2, 4, "X")]]
        loss = layer(inputs, tags.to(inputs.device), mask)
        return loss, layer.decode(inputs, mask), layer.span_probabilities(inputs, spans, mask)

    assert_as_on_the_cpu(layer, torch.randn(2, 4, 3).to(dtype), ask, 1e-5 if dtype == torch.float32 else 1e-2)


def test_labels_are_taken_in_blocks_when_a_tile_cannot_hold_them():
    torch.manual_seed(0)
    layer, gold = nn.SemiCRF(130, 2).double(), [[(0, 2, 129), (2, 3, 70)]]
    torch.nn.init.normal_(layer.transitions)
    inputs = torch.randn(1, 3, 130, dtype=torch.float64)
    assert_as_on_the_cpu(layer, inputs, lambda own, given: (own(given, gold), plain(own.decode(given))))


@pytest.mark.parametrize("wrong", [np.nan, np.inf])
@pytest.mark.parametrize("verb", ["log_partition", "best"])
def test_a_bad_score_is_named(verb, wrong):
    token = np.zeros((2, 3, 2))
    token[1, 1, 0] = wrong
    with triton(host=True), pytest.raises(InputError, match=r"token_scores\[1, 1, 0\] is"):
        getattr(AsArrays(None, np.zeros((2, 2)), token_scores=token), verb)()


def test_a_token_whose_scores_are_all_huge_leaves_the_marginals_right():
    token = np.zeros((1, 3, 2))
    token[0, 1] = -1e30
    with triton(host=True):
        assert AsArrays(None, np.zeros((2, 2)), token_scores=token).token_marginals() == pytest.approx(0.5)


@pytest.mark.parametrize("architecture", ["75", "90"])
def test_the_kernels_compile_for_real_gpus(architecture, tmp_path):
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, Path(__file__).with_name("compile_for_gpus.py"), architecture]
    ran = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert set(ran.stdout.split()) == {"sweep", "count", "take_paths", "weigh_segments"}


@needs_a_gpu
def test_long_rows_that_strain_the_arithmetic():
    with mock.patch.object(numerics, "Lattice", AsArrays), triton():
        numerics.test_an_unreachable_state_that_scores_well_leaves_marginals_finite()
        numerics.test_one_segment_of_50_000_tokens()
        numerics.test_log_space_and_probability_space_agree_on_a_long_row()


@needs_a_gpu
@pytest.mark.parametrize(
    ("batch", "n", "cap", "labels"), [(1, 100_000, None, 5), (300, 40, None, 17), (2, 700, 300, 24), (2, 30, 1, 400)]
)
def test_large_batches_in_float32(batch, n, cap, labels):
    torch.manual_seed(0)
    layer, lengths = nn.SemiCRF(labels, cap, outside=0), torch.linspace(n, n // 2, batch).long()
    for parameter in layer.parameters():
        torch.nn.init.normal_(parameter)

    def ask(layer, inputs):
        best = layer.decode(inputs, lengths)
        return layer(inputs, best, lengths), plain(best), layer.marginals(inputs, lengths)

    assert_as_on_the_cpu(layer, torch.randn(batch, n, 4, labels), ask, 1e-4)
