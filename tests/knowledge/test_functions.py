from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from semicrf.knowledge.clues import Numbering
from semicrf.knowledge.functions import clues_of

texts = st.sampled_from(["", "a", "é", "\0", "\ud800"])
values = texts | st.booleans() | st.integers(-2, 2) | st.none() | st.lists(texts, unique=True, max_size=2)


def spelt_out(features):
    for key, value in (features if isinstance(features, dict) else dict.fromkeys(features, 1)).items():
        if isinstance(value, list):
            yield from ((f"{key}.{name}", 1) for name in value)
        elif isinstance(value, str) or value:
            yield (f"{key}={value}", 1) if isinstance(value, str) else (key, value)


@given(
    st.lists(st.dictionaries(texts, values, max_size=2), max_size=3)
    | st.lists(st.lists(texts, unique=True), max_size=3)
)
def test_features_read_in_bulk_are_those_read_one_by_one(few):
    features = few * 30
    expected = Counter(
        (cell, name.replace("\0", r"\0"), v) for cell, own in enumerate(features) for name, v in spelt_out(own)
    )
    known = Numbering(["other", *(name for _, name, _ in expected)])
    for clues in (clues_of(features, range(len(features))), clues_of(features, range(len(features)), known)):
        assert (
            Counter(zip(clues.cells, map(clues.names.__getitem__, clues.which), clues.values, strict=True)) == expected
        )
