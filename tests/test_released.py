"""Models that earlier releases saved, from the example corpus and random weights. They are never rebuilt."""

import json
from pathlib import Path

import pytest

import semicrf
from tests.helpers import details

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize(
    "folder", sorted(RELEASED.glob("*/*")), ids=lambda folder: f"{folder.parent.name}/{folder.name}"
)
def test_a_released_model_gives_the_spans_that_it_gave(folder, tmp_path):
    semicrf.load(folder).save(tmp_path)
    for tagger in (semicrf.load(folder), semicrf.load(tmp_path)):
        for text, expected in json.loads((folder / "expected.json").read_text()).items():
            assert details(tagger.tag(text)) == [(*span[:-1], pytest.approx(span[-1], abs=1e-4)) for span in expected]
