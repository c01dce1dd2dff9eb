import pytest

from semicrf.errors import InputError
from tests.helpers import spans


def test_fields_on_lines_of_their_own_are_joined_by_spaces(read):
    (sentence,) = read(
        '<?xml version="1.0"?>\n<dataset>\n  <sequence>\n    <author>Ye &amp; Ling,</author>\n'
        "    <note>a</note>\n    <note>b</note>\n  </sequence>\n</dataset>\n"
    )
    assert (sentence.text, spans([sentence])) == ("Ye & Ling, a b", "Ye & Ling,/author; a/note; b/note")
    assert (sentence.tokens, sentence.source.line) == (["Ye", "&", "Ling,", "a", "b"], 3)


def test_where_each_word_is_an_element_a_run_is_one_span(read):
    text = "<All><Address><No>12</No> <Street>Old</Street> <Street>Elm,</Street></Address></All>"
    assert spans(read(text)) == "12/No; Old Elm,/Street"
    assert spans(read(text.replace("</All>", "<Address><Town>New York</Town></Address></All>"))).count(";") == 2


def test_fields_saved_without_white_space_get_spaces_if_their_script_has_them(read):
    text = "<d><s><a>Ye, Z.</a><b>On it</b></s><s><a>北京</a><b>大学</b></s></d>"
    assert [sentence.text for sentence in read(text)] == ["Ye, Z. On it", "北京大学"]


def test_text_between_elements_is_outside_and_elements_may_nest(read):
    text = '<c><s>The <ORG>Bank of <ENAMEX TYPE="LOC">Oslo</ENAMEX></ORG> fell.</s><s>No name.</s></c>'
    first, second = read(text, "f.xml")
    assert (spans([first]), second.text, second.spans) == ("Bank of Oslo/ORG; Oslo/LOC", "No name.", [])


@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE d [<!ENTITY e "aaaa"><!ENTITY f "&e;&e;&e;">]>',
        '<!DOCTYPE d [<!ENTITY f SYSTEM "other.txt">]>',
        '<!DOCTYPE d SYSTEM "other.dtd">',
    ],
)
def test_no_entity_is_expanded(read, write, doctype):
    write("outside", "other.txt")
    write('<!ENTITY f "outside">', "other.dtd")
    with pytest.raises(InputError, match=r"f.xml:1: the entity \w is not read"):
        read(f"{doctype}<d><s><a>&f;</a></s></d>", "f.xml")


def test_malformed_xml_names_its_line(read):
    with pytest.raises(InputError, match=r"f.xml:2: this is not well-formed XML"):
        read("<d>\n<s><a>Ye & Ling</a></s></d>", "f.xml")
