from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from semicrf.knowledge.clues import Numbering
from semicrf.knowledge.functions import clues_of
from semicrf.knowledge.packed import flat_features

texts = st.sampled_from(["", "a", "é", "\0", "\ud800"])
values = texts | st.booleans() | st.integers(-2, 2) | st.none() | st.lists(texts, unique=True, max_size=2)


def spelt_out(features):
    for key, value in (features if isinstance(features, dict) else dict.fromkeys(features, 1)).items():
        if isinstance(value, list):
            yield from ((f"{key}.{name}", 1) for name in value)
        elif isinstance(value, str) or value:
            yield (f"{key}={value}", 1) if isinstance(value, str) else (key, value)


def assert_read_as_spelt_out(features):
    expected = Counter(
        (cell, name.replace("\0", r"\0"), np.float32(value))
        for cell, own in enumerate(features)
        for name, value in spelt_out(own)
    )
    for clues in (clues_of(features), clues_of(features, Numbering(["other", *(name for _, name, _ in expected)]))):
        found = zip(clues.cells, clues.which, clues.values, strict=True)
        assert Counter((cell, clues.names[which], value) for cell, which, value in found if value) == expected


@given(
    st.lists(st.dictionaries(texts, values, max_size=2), max_size=3)
    | st.lists(st.lists(texts, unique=True), max_size=3)
)
def test_features_read_in_bulk_are_those_read_one_by_one(features):
    assert_read_as_spelt_out(features * 30)


def test_every_width_of_number_string_and_container_is_read_in_bulk():
    numbers = [
        sign * 2**power + step for power in (0, 5, 7, 8, 15, 16, 31, 32, 62) for sign in (1, -1) for step in (-1, 0)
    ]
    features = [{"n": value} for value in (*numbers, 2**63 + 9, -0.1, 1e20, True, False, None)]
    for size in (15, 16, 31, 32, 255, 256, 65535, 65536):
        names = list(map(str, range(size)))
        features += [{"k" * size: "v" * size}, names, dict.fromkeys(names, 2)]
    assert flat_features(features) is not None
    assert_read_as_spelt_out(features + [{"late": 1}] * 1000)
