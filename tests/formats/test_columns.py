import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import semicrf
from semicrf.errors import InputError

INPUTS = Path(__file__).parent / "inputs"


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "f.conll").write_bytes(text.encode())
        return semicrf.read(tmp_path / "f.conll")

    return read_text


def spans(sentences):
    return "; ".join(f"{span.text}/{span.label}" for sentence in sentences for span in sentence.spans)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bare-labels", "12/BUILDING; Elm Road/STREET; Acme/ORG"),
        ("bilou", "Ada/PER; Bo/PER; New York/LOC"),
        ("blank-token", "Rome/LOC"),
        ("bmes", "Bank of Oslo/ORG; Bo/PER"),
        ("bom-crlf", "Ada Marsh/PER; Oslo/LOC"),
        ("docstart-no-gap", "Ada Marsh/PER; Oslo/LOC"),
        ("hashtag-and-comment", "#Oslo/LOC"),
        ("hyphenated-label", "3 May/DATE-START"),
        ("iob1", "Ada Marsh/PER; Bo/PER"),
        ("no-break-space", "10\xa0000/NUM"),
        ("space-in-token", "New York/LOC"),
    ],
)
def test_files_as_people_have_them(name, expected):
    assert spans(semicrf.read(INPUTS / f"{name}.conll")) == expected


@pytest.mark.parametrize(
    "text",
    [
        "to O\rOslo B-LOC\r",
        "token\ttag\nto\tO\nOslo\tB-LOC\n",
        "# text = to Oslo\n1\tto\tO\t-\t-\n2\tOslo\tB-LOC\t-\tx\n",
        "to TO B-PP O\nOslo NNP B-NP B-LOC\n",
        "1 to O O\n2 Oslo B-LOC O\n",
        "  to   O  \nOslo\t\tB-LOC\t\n",
    ],
)
def test_the_token_and_tag_columns_are_found(read, text):
    assert read(text) == [semicrf.Sentence(["to", "Oslo"], [(1, 2, "LOC")])]


def test_numbering_with_a_gap_is_still_not_the_token(read):
    assert read("1 a O\n2 b O\n4 c B-X\n4.1 d O\n5 e O\n")[0].tokens == list("abcde")
    assert read("1999 CD B-DATE\n20 CD O\n")[0].tokens == ["1999", "20"]


def test_tokens_that_start_with_a_hash_are_kept(read):
    assert [s.tokens for s in read("# note\n# O\na B-X\n\n#tag B-X\n## O\n")] == [["#", "a"], ["#tag", "##"]]


def test_sentences_know_their_document_and_line(read):
    first, second, third = read("a O\n\nb B-X\n\n-DOCSTART- O\n\nc O\n")
    assert first.document == second.document != third.document
    assert first.document is not None
    assert str(third.source).endswith("f.conll:7")
    assert read("a O\n\nb B-X\n")[0].document is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a O\nNew York B-LOC\nb O\n", "f.conll:2: 3 columns here, but 2 in the other lines. If a token holds a space"),
        ("a O\n\n#tag\nb B-X\n", "f.conll:3: 1 column"),
        ("a B-X\nb I-X\nc 0\n", "f.conll:3: '0' is not a tag"),
        ("a\nb\n", "f.conll:1: found no column of tags"),
        ("a\0 \0O\0\n", "f.conll:1: this is not UTF-8"),
    ],
)
def test_a_malformed_file_names_its_line(read, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(text)


@pytest.mark.parametrize(
    ("name", "message"), [("latin1", "latin1.conll:2.*encoding"), ("ragged", "ragged.conll:3"), ("none", "No such")]
)
def test_an_unreadable_file_says_why(name, message):
    with pytest.raises(InputError, match=message):
        semicrf.read(INPUTS / f"{name}.conll")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=400)
@given(
    st.lists(
        st.sampled_from(
            ["\n", "\n", " ", "\t", "#", "O", "B-X", "I", "1", "a", "-DOCSTART-", "token", "tag", "=", "\ufeff"]
        )
    )
)
def test_any_text_gives_sentences_or_a_clear_error(read, pieces):
    try:
        outcome = all(0 <= span.start < span.end <= len(s) for s in read("".join(pieces)) for span in s.spans)
    except InputError as error:
        outcome = re.search(r"f\.conll:\d+: ", str(error))
    assert outcome


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("conll2003/eng.testb", (3453, 46435, 5648)),
        ("conll2000/test.txt", (2012, 47377, 23852)),
        ("conll2002-es/esp.testb", (1517, 51533, 3559)),
        ("wnut17/emerging.test.annotated", (1287, 23394, 1079)),
        ("ncbi-disease/test.tsv", (940, 24497, 960)),
        ("references/test.conll", (1460, 31498, 8485)),
        ("chinese-words/test.conll", (500, 19206, 12012)),
        ("formats/en_pud-ud-test.iob2", (1000, 21176, 1075)),
    ],
)
@pytest.mark.filterwarnings("ignore:.*esp.testb.*ill-formed")
def test_public_corpora_have_their_counts(data, name, counts):
    sentences = semicrf.read(data / name)
    assert (len(sentences), sum(map(len, sentences)), sum(len(s.spans) for s in sentences)) == counts
