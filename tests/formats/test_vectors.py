import pytest

from semicrf.errors import InputError
from semicrf.formats.vectors import read_vectors


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "v.txt").write_bytes(text.encode())
        return read_vectors(tmp_path / "v.txt")

    return read_text


@pytest.mark.parametrize("header", ["", "5 2\n"])
@pytest.mark.parametrize("line_end", ["\n", " \n", "\r\n"])
def test_keys_may_hold_spaces_and_numbers(read, header, line_end):
    lines = ["route 66 1 2", "1999 3 4", ". . . 5 6", "\xa0 7 -8e-1", "1999 0 0"]
    words, values = read(header + "".join(line + line_end for line in lines))
    assert words == ["route 66", "1999", ". . .", "\xa0"]
    assert values.ravel().tolist() == pytest.approx([1, 2, 3, 4, 5, 6, 7, -0.8])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no word vectors"),
        ("just words\n", "no word vectors"),
        ("a 1 2\nb 1 2\nc 1\n", "v.txt:3: expected a word and then 2"),
        ("a 1 2\nb 1 x\nc 1 2\n", "v.txt:2"),
        ("a 1 2\nb nan 2\n", "v.txt:2"),
        ("3 2\na 1 2\n", "cut off"),
    ],
)
def test_a_bad_file_says_why(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
