import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import JaroWinkler

from semicrf.errors import InputError
from semicrf.knowledge.dictionary import Dictionary, Phrases
from semicrf.knowledge.sources import tokens_left
from semicrf.text import Splitter

words = st.sampled_from(["a", "b", "ab", "c", "dd", "e"])


def matches(dictionary, rows, **options):
    phrases = Phrases([token for row in rows for token in row], tokens_left(np.array(list(map(len, rows)))))
    return dictionary.matches(phrases, **options)


@given(st.lists(st.lists(words, min_size=1, max_size=7), max_size=6), st.lists(words, max_size=9), st.booleans())
def test_the_index_finds_what_comparing_with_every_entry_finds(phrases, tokens, without_own):
    dictionary = Dictionary.of(phrases)
    entries = [entry.split() for entry in dictionary.entries]
    found = matches(dictionary, [tokens, ["a", "b"]], without_own=without_own)

    def weight(own):
        return sum((math.log((1 + len(entries)) / (1 + sum(w in e for e in entries))) + 1) ** 2 for w in own)

    for start in range(len(tokens)):
        segments = [tokens[start:end] for end in range(start + 1, len(tokens) + 1)]
        exact = ["".join(segment) in map("".join, entries) for segment in segments]
        assert found.longest[start] == max((k + 1 for k, whole in enumerate(exact) if whole), default=0)
        for k, segment in enumerate(segments[:6]):
            others = [e for e in entries if not (without_own and "".join(e) == "".join(segment))]
            pairs = [(set(segment), set(entry)) for entry in others]
            jaccard = max((len(a & b) / len(a | b) for a, b in pairs), default=0)
            cosine = max((weight(a & b) / math.sqrt(weight(a) * weight(b)) for a, b in pairs), default=0)
            assert found.similarity[start, k, :2] == pytest.approx([jaccard, cosine], abs=1e-5)
            assert bool(found.exact[start, k]) == exact[k]
            by_letters = [JaroWinkler.similarity("".join(segment), "".join(entry)) for entry in others]
            assert any(abs(found.similarity[start, k, 2] - score) < 1e-5 for score in [0, *by_letters])
        assert not found.similarity[start, len(segments) :].any()


def test_a_misspelling_is_near_its_entry():
    found = matches(Dictionary.of([["Huntington", "disease"], ["Hunter"]]), [["Huntingdon", "desease"]])
    assert found.similarity[0, 1, 2] == pytest.approx(JaroWinkler.similarity("huntingdondesease", "huntingtondisease"))


def test_a_file_as_people_save_it_matches_however_the_text_is_split(tmp_path):
    (tmp_path / "names").write_bytes("\ufeff Ataxia-Telangiectasia \r\n\r\nCRE\u0300ME\u00a0d’or\t\r\n".encode())
    dictionary = Dictionary.read(tmp_path / "names", Splitter())
    found = matches(dictionary, [["ataxia", "-", "telangiectasia", "crème", "d'", "or"]])
    assert found.longest.tolist() == [3, 0, 0, 3, 0, 0]


@pytest.mark.parametrize(
    ("content", "message"), [("a\nb\t7\n", "names:2: .*columns"), ("\n", "no entry"), ("a" * 3000, "names:1: .*2,000")]
)
def test_a_file_that_is_no_dictionary_is_named(tmp_path, content, message):
    (tmp_path / "names").write_text(content)
    with pytest.raises(InputError, match=message):
        Dictionary.read(tmp_path / "names", Splitter())


def test_letter_case_is_ignored_except_in_acronyms():
    found = matches(Dictionary.of([["WAS"], ["Oslo"], ["STOCKHOLM"]]), [["was", "WAS", "OSLO", "stockholm"]])
    assert found.longest.tolist() == [0, 1, 1, 1]
