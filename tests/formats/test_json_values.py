import pytest

from semicrf import Span
from semicrf.formats.json_values import decode, to_json


@pytest.mark.parametrize("odd", ["1.10", "1E+999", "123456789012345678901234567890", "NaN", "-Infinity", '"\ud83d"'])
def test_a_record_is_written_as_it_was_read(odd):
    line = f'{{"a": [{odd}, {{"é": null}}], "b": 0.5, "c": "x\\u2028\\n"}}'
    assert to_json(decode(line)) == line


@pytest.mark.parametrize("text", ["plain", "\ud83d"])
def test_a_span_is_an_object_of_its_fields(text):
    fields = {"start": 0, "end": 1, "label": "X", "text": text, "start_char": 2, "end_char": 3, "probability": 0.25}
    assert decode(to_json([Span(**fields)])) == [fields]
