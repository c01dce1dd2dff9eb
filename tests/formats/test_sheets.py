import re

import pytest

from semicrf import Sentence
from semicrf.errors import InputError
from tests.helpers import spans

EXPECTED = [Sentence(["Ada", ",", '"', "007"], [(0, 1, "PER")]), Sentence(["NA"], [(0, 1, "ORG")])]


@pytest.mark.parametrize(
    "text",
    [
        'Ada,B-PER\n",",O\n"""",O\n007,O\n,\nNA,B-ORG\n',
        '\ufeffToken,Tag\r\nAda,B-PER\r\n",",O\r\n"""",O\r\n007,O\r\n\r\nNA,B-ORG',
        'sep=;\nword;label\nAda;B-PER\n,;O\n"""";O\n007;O\n;\nNA;B-ORG\n',
        'word\ttag\nAda\tB-PER\n","\tO\n""""\tO\n007\tO\n\t\nNA\tB-ORG\n',
        'word\ttag\nAda\tB-PER\n,\tO\n"\tO\n007\tO\n\nNA\tB-ORG\n',
        'Sentence #\tWord\tTag\nS 1\tAda\tB-PER\n\t,\tO\n\t"\tO\n\t007\tO\nS 2\tNA\tB-ORG\n',
        ',sentence_id,words,labels\n0,5,Ada,B-PER\n1,5,",",O\n2,5,"""",O\n3,5,007,O\n4,6,NA,B-ORG\n',
        'Batch 3,,\n,,\ntag,token,\nB-PER,Ada,\nO,",",\nO,"""",\nO,007,\n,,\nB-ORG,NA,\n,,\n',
        'token,tag,note\nAda,B-PER,sure\n",",,\n"""",,\n007,,\n,,\nNA,B-ORG,\n',
        'token,label\nAda,PER\n",",\n"""",\n007,\n,\nNA,ORG\n',
        's1,Ada,B-PER\n,",",O\n,"""",O\n,007,O\ns2,NA,B-ORG\n',
        '1,Ada,B-PER\n1,",",O\n1,"""",O\n1,007,O\n2,NA,B-ORG\n',
        'id,token,tag\n1,Ada,B-PER\n2,",",O\n3,"""",O\n4,007,O\n1,NA,B-ORG\n',
    ],
)
@pytest.mark.parametrize("name", ["f.csv", "f"])
def test_a_token_in_each_row(read, text, name):
    assert read(text, name) == EXPECTED


def test_quotes_that_belong_to_tokens_do_not_join_rows(read):
    text = 'Sentence #\tWord\tTag\nS 1\t"New\tB-LOC\n\tYork"\tI-LOC\n'
    assert read(text, "f.tsv")[0].tokens == ['"New', 'York"']


def test_a_quoted_cell_may_hold_a_line_break(read):
    assert read('token\ttag\n"a\nb"\tB-X\nc\tO\n', "f.tsv")[0].tokens == ["a\nb", "c"]


def test_columns_are_chosen_by_name(read):
    text = "Ord,Gull,Forslag\nto,O,B-X\nOslo,B-LOC,O\n"
    assert spans(read(text, "f.csv", token_column="ord", tag_column="gull")) == "Oslo/LOC"


def test_a_document_column_groups_sentences(read):
    first, second, third = read("doc,sentence,token,tag\na,1,x,O\na,2,y,B-X\nb,2,z,O\n", "f.csv")
    assert first.document == second.document != third.document


@pytest.mark.parametrize(
    "text",
    [
        'id,text,label\n1,"to Oslo","[{""start"": 3, ""end"": 7, ""text"": ""Oslo"", ""labels"": [""LOC""]}]"\n',
        "tokens,ner_tags\n\"['to', 'Oslo']\",\"['O', 'B-LOC']\"\n",
        "text,labels\nto Oslo,O B-LOC\n",
    ],
)
def test_a_sentence_in_each_row(read, text):
    assert read(text, "f.csv") == [Sentence(["to", "Oslo"], [(1, 2, "LOC")])]


def test_an_empty_token_is_kept(read):
    assert read("token,tag\na,B-X\n,O\n", "f.csv")[0].tokens == ["a", ""]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("token,tag\na,B-X\n,,O\n", "f.csv:3: 3 cells here, but 2 columns"),
        ("text,start,end,label\nAda left,0,3,PER\n", "f.csv:2: the rows hold whole texts"),
        ("token,tag\n,B-X\n", "f.csv:2: the column of tokens is empty"),
        ("token,tag\na,B-X\nb,\nc,O\n", "f.csv:3: the tag is missing"),
        ('token,tag\n",O\na,B-X\n",O\n', "f.csv:2: a quote here runs on over the rows below"),
        ('token,tag\na,B-X\n"b,O\n', "f.csv:3: the row cannot be read"),
    ],
)
def test_a_malformed_sheet_names_its_line(read, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(text, "f.csv")
