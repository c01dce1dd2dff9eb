import numpy as np
import pytest
from hypothesis import given

from semicrf.lattice.assembly import assemble
from semicrf.tagging.decoding import Decoding, best_spans, decode, span_probabilities
from tests.lattice.enumeration import solvable_cases


@given(solvable_cases())
def test_decoding_in_one_call_is_the_best_spans_and_then_their_probabilities(case):
    parts, named = assemble(**case.arguments, dtype=np.float32), max(case.labels - 1, 1)
    found, sure = decode([parts], named, Decoding(bonus=1.5, temperature=2.0), True)
    expected = best_spans([parts], named, 1.5)
    assert [column.tolist() for column in found] == [column.tolist() for column in expected]
    assert sure == pytest.approx(span_probabilities(parts, expected, 2.0))
