import pytest
from hypothesis import given
from hypothesis import strategies as st

from semicrf import Span
from semicrf.schemes import split_tag, to_spans, to_tags


@pytest.mark.parametrize(
    ("tags", "spans"),
    [
        ("I-A I-A B-A O I-B", [(0, 2, "A"), (2, 3, "A"), (4, 5, "B")]),
        ("S-A B-A I-A E-A S-A", [(0, 1, "A"), (1, 4, "A"), (4, 5, "A")]),
        ("u-A b-A l-A o", [(0, 1, "A"), (1, 3, "A")]),
        ("B M E S", [(0, 3, "SPAN"), (3, 4, "SPAN")]),
        ("A-B A-I B_C-D", [(0, 2, "A"), (2, 3, "C-D")]),
        ("B-A I-B E-A I-A", [(0, 1, "A"), (1, 2, "B"), (2, 3, "A"), (3, 4, "A")]),
    ],
)
def test_tags_become_spans_as_in_conlleval(tags, spans):
    assert to_spans([split_tag(tag) for tag in tags.split()]) == spans


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 3), st.sampled_from(["A", "B", "x-y"]))))
def test_spans_survive_bio(pieces):
    spans, end = [], 0
    for gap, length, label in pieces:
        spans.append((end + gap, end := end + gap + length, label))
    assert to_spans([split_tag(tag) for tag in to_tags([Span(*span) for span in spans], end)]) == spans
