import json
from pathlib import Path

import pytest

import semicrf
from semicrf.errors import InputError

INPUTS = Path(__file__).parent / "inputs"
CASES = json.loads((INPUTS / "expected.json").read_text("utf-8"))


@pytest.mark.filterwarnings("ignore:.*the answer is reject")
@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "spans" in case])
def test_files_as_people_have_them(name):
    found = [(span.text.split(), span.label) for sentence in semicrf.read(INPUTS / name) for span in sentence.spans]
    assert found == [(text.split(), label) for text, label in CASES[name]["spans"]]


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "message_names" in case])
def test_a_broken_file_says_why(name):
    with pytest.raises(InputError, match=CASES[name]["message_names"]):
        semicrf.read(INPUTS / name)
