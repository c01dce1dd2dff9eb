import numba
import numpy as np

from semicrf.compiled.functions import exp, log_add
from semicrf.compiled.lanes import LANES, load, store


@numba.njit
def apply(a, b):
    powers, sums = np.empty_like(a), np.empty_like(a)
    for i in range(0, len(a), LANES):
        store(powers, (i,), exp(load(a, (i,))))
        store(sums, (i,), log_add(load(a, (i,)), load(b, (i,))))
    return powers, sums


def test_exp_and_log_add_agree_with_numpy_over_their_whole_range():
    random = np.random.default_rng(0)
    a = random.uniform(-700, 700, 80_000)
    b = a + random.normal(size=len(a)) * random.choice([0, 1, 30, 2000], len(a))
    a[:3], b[1:4] = -np.inf, -np.inf
    powers, sums = apply(a, b)
    np.testing.assert_allclose(powers, np.exp(a), rtol=1e-15)
    np.testing.assert_allclose(sums, np.logaddexp(a, b), rtol=1e-15, atol=1e-15)
