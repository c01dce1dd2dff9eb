"""exp and log-add on lanes, to within a few units in the last place, and a random number for any counter."""

import math

import numpy as np

from semicrf.compiled.decorators import step
from semicrf.compiled.lanes import Lanes, as_exponent, fill, maximum, minimum, multiply_add, where

_LOG2_E = 1 / math.log(2)
_LN2_HIGH, _LN2_LOW = 0.693147180369123816490, 1.90821492927058770002e-10
_ROUNDER = 1.5 * 2**52 + 1023  # adding it leaves a rounded, biased exponent in the low bits
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_ATANH_SERIES = tuple(2 / power for power in range(33, 0, -2))


@step
def exp(x: Lanes) -> Lanes:
    """exp(x) = 2^n exp(x - n ln 2), which is 0 below -708 and infinite above 709."""
    rounded = multiply_add(x, _LOG2_E, _ROUNDER)
    n = rounded - _ROUNDER
    rest = multiply_add(n, -_LN2_LOW, multiply_add(n, -_LN2_HIGH, x))
    # The odd and the even powers make two chains, which the processor runs side by side.
    square, odd, even = rest * rest, fill(_EXP_SERIES[0]), fill(_EXP_SERIES[1])
    for index in range(2, len(_EXP_SERIES), 2):
        odd, even = multiply_add(odd, square, _EXP_SERIES[index]), multiply_add(even, square, _EXP_SERIES[index + 1])
    series = multiply_add(odd, rest, even)
    return where(x < -708.0, 0.0, where(x > 709.0, math.inf, series * as_exponent(rounded)))


@step
def log_add(a: Lanes, b: Lanes) -> Lanes:
    """log(exp(a) + exp(b)), by log(1 + e) = 2 atanh(e / (2 + e))."""
    high, low = maximum(a, b), minimum(a, b)
    ratio = exp(maximum(low - high, -700.0))  # the floor also replaces the NaN of -inf - -inf
    s = ratio / (ratio + 2.0)
    square = maximum(s, 1e-100) * maximum(s, 1e-100)  # subnormal numbers are slow
    series = fill(0.0)
    for coefficient in _ATANH_SERIES:
        series = multiply_add(series, square, coefficient)
    return where(low > -math.inf, multiply_add(series, s, high), high)


@step
def scramble(value: int) -> int:
    """SplitMix64's finaliser: a one-to-one map under which consecutive counters look independent.

    Combine its results with `^` or `*`. Numba tells LLVM that a signed `+` never overflows.
    """
    bits = np.uint64(value) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(bits ^ (bits >> np.uint64(31))))


@step
def uniform(counter: int) -> float:
    """A number strictly between 0 and 1."""
    return (float(scramble(counter) & (2**52 - 1)) + 0.5) * 2.0**-52
