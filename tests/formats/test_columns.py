import re

import pytest

import semicrf
from semicrf.errors import InputError
from semicrf.formats import InputWarning
from tests.helpers import spans


@pytest.mark.parametrize(
    "text",
    [
        "to O\rOslo B-LOC\r",
        "token\ttag\nto\tO\nOslo\tB-LOC\n",
        "# text = to Oslo\n1\tto\tO\t-\t-\n2\tOslo\tB-LOC\t-\tx\n",
        "to TO B-PP O\nOslo NNP B-NP B-LOC\n",
        "1 to O O\n2 Oslo B-LOC O\n",
        "  to   O  \nOslo\t\tB-LOC\t\n",
        "to o\nOslo b-LOC\n",
        "-DOCSTART- -X- O\nto -X- _ O\nOslo -X- _ B-LOC\n",
        "Wort Klasse\nto O\nOslo B-LOC\n",
        "sentence_id\ttoken_id\tword\tlabel\n7\t1\tto\tO\n7\t2\tOslo\tB-LOC\n",
        "O\tto\nB-LOC\tOslo\n",
        "to O\nOslo LOC\n",
        "#a remark by Ada\nto O\n# and one more\nOslo B-LOC\n",
        "to O\nOslo LOC-B\n",
        "to _\nOslo U-LOC\n",
    ],
)
def test_the_token_and_tag_columns_are_found(read, text):
    assert read(text) == [semicrf.Sentence(["to", "Oslo"], [(1, 2, "LOC")])]


def test_numbering_with_a_gap_is_still_not_the_token(read):
    assert read("1 a O\n2 b O\n4 c B-X\n4.1 d O\n5 e O\n")[0].tokens == list("abcde")
    assert read("1999 CD B-DATE\n20 CD O\n")[0].tokens == ["1999", "20"]


def test_a_column_of_names_for_documents_is_not_the_token(read):
    assert [s.tokens for s in read("doc1 1 to O\ndoc1 2 Oslo B-LOC\n\ndoc1 1 a O\n")] == [["to", "Oslo"], ["a"]]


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
    "tags",
    [
        "I-X I-X B-X O I-Y",
        "B-X I-X B-X O B-Y",
        "B-X E-X S-X O S-Y",
        "B-X L-X U-X O U-Y",
        "b-X e-X s-X o s-Y",
    ],
)
def test_every_scheme_gives_the_same_spans(read, tags):
    text = "".join(f"{token} {tag}\n" for token, tag in zip("abcde", tags.split(), strict=True))
    assert spans(read(text)) == "a b/X; c/X; e/Y"


def test_ill_formed_tags_are_read_as_conlleval_reads_them_and_counted(read):
    with pytest.warns(InputWarning, match=r"f.conll:3: I-X is ill-formed between O and I-Y.*: 2\."):
        assert spans(read("a B-X\nb O\nc I-X\nd I-Y\ne B-X\n")) == "a/X; c/X; d/Y; e/X"


def test_the_last_column_of_tags_is_read_and_the_others_are_named(read, caplog):
    text = "to TO B-PP O\nOslo NNP B-NP B-LOC\n"
    assert spans(read(text)) == "Oslo/LOC"
    assert "read the tags in column 4. Span tags are also in column 3" in caplog.text
    assert spans(read(text, tag_column=3)) == "to/PP; Oslo/NP"
    assert spans(read(text, token_column=2, tag_column=-1)) == "NNP/LOC"


def test_a_nested_layer_is_not_taken_for_the_tags(read, caplog):
    text = "#\thttp://example.org [2009]\n1\tFC\tB-ORG\tO\n2\tKöln\tI-ORG\tB-LOC\n3\tin\tO\tO\n4\tUlm\tB-LOC\tO\n"
    assert spans(read(text)) == "FC Köln/ORG; Ulm/LOC"
    assert "read the tags in column 3. Span tags are also in column 4" in caplog.text


def test_the_scheme_can_be_named(read):
    assert spans(read("a B-52\nb B-52\n", scheme="bare")) == "a b/B-52"
    assert spans(read("a N\nb N\n", scheme="token")) == "a/N; b/N"
    assert spans(read("a 1\nb 2\nc 0\n", tag_names="O,B-X,I-X")) == "a b/X"
    with pytest.raises(InputError, match=r"f.conll:1: 'S-X' is not a tag. Expected one of the scheme bio"):
        read("a S-X\n", scheme="BIO")


def test_a_question_mark_is_an_unknown_label(read):
    (sentence,) = read("a B-X\nb ?\nc ?\nd O\ne ?\n")
    assert (spans([sentence]), sentence.unknown) == ("a/X", [(1, 3), (4, 5)])


def test_attributes_are_read_when_asked_for(read):
    text = "to TO B-PP O\nOslo NNP B-NP B-LOC\n"
    assert read(text)[0].attributes == {}
    assert read(text, attributes=[2])[0].attributes == {"2": ["TO", "NNP"]}
    assert list(read(text, attributes="all")[0].attributes) == ["2", "3"]
    assert list(read(f"word pos chunk ner\n{text}", attributes="POS, 3")[0].attributes) == ["pos", "chunk"]
    with pytest.raises(InputError, match="column 4 has the tags"):
        read(text, attributes="4")
    with pytest.raises(InputError, match=r"there is no column 'pos'. The columns are 1, 2, 3, 4"):
        read(text, attributes="pos")


CONLLU = """# newdoc id = a
# text = al mar Rojo
1-2\tal\t_\t_\t_\t_\t_\t_\t_\t_
1\ta\ta\tADP\t_\t_\t3\tcase\t_\t_
2\tel\tel\tDET\t_\t_\t3\tdet\t_\t_
3\tmar\tmar\tPROPN\t_\t_\t0\troot\t_\tNER=B-LOC
3.1\tes\tser\tAUX\t_\t_\t_\t_\t3:cop\t_
4\tRojo\tRojo\tPROPN\t_\t_\t3\tflat\t_\tSpaceAfter=No|NER=I-LOC
"""


def test_conllu_gives_its_words_and_the_column_that_is_asked_for(read):
    assert read(CONLLU) == [semicrf.Sentence(["a", "el", "mar", "Rojo"], [(2, 4, "LOC")])]
    assert spans(read(CONLLU, tag_column="upos")) == "a/ADP; el/DET; mar/PROPN; Rojo/PROPN"
    assert read(CONLLU, tag_column=4) == read(CONLLU, tag_column="UPOS")
    assert read(CONLLU, attributes="lemma")[0].attributes == {"LEMMA": ["a", "el", "mar", "Rojo"]}
