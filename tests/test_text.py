import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semicrf import Sentence
from semicrf.text import Splitter

NEWS = Splitter.learn(
    [["The", "U.S.", "firm", "'s", "long-term", "plan", "does", "n't", "cost", "1,000", ",", "--", "."]] * 5
)
MEDICAL = Splitter.learn([["X", "-", "linked", "in", "1", ".", "5", "cases", "."]] * 5)
REFERENCES = Splitter.learn([["Ye,", "Z.", "(2018).", "Hybrid", "CRF."]] * 5)
CHINESE = Splitter.learn([list("我们来了。")] * 5)
POSTS = Splitter.learn([["@you", "#great", "see", "http://a.b/c", "!", ",", "."]] * 5)


def split(splitter, text):
    tokens, lengths = splitter.split(text)
    return Sentence(tokens, text=text), lengths


@pytest.mark.parametrize(
    ("splitter", "text", "tokens"),
    [
        (
            NEWS,
            "The U.S. firm’s long-term plan can't cost 2,500--sadly.",
            "The U.S. firm ’s long-term plan ca n't cost 2,500 -- sadly .",
        ),
        (MEDICAL, "X-linked (2.5%)", "X - linked ( 2 . 5 % )"),
        (REFERENCES, "Ling,  Z. (2018).", "Ling, Z. (2018)."),
        (CHINESE, "他来 了ok。", "他 来 了 o k 。"),
        (POSTS, "@me #fun: https://x.org/a?b=1, ok", "@me #fun : https://x.org/a?b=1 , ok"),
        (Splitter(), "cafe\u0301 👩‍🔬 हिन्दी", "cafe\u0301 👩‍🔬 हिन्दी"),
    ],
)
def test_text_is_split_as_the_corpus_was(splitter, text, tokens):
    assert split(splitter, text)[0].tokens == tokens.split()


@given(st.sampled_from([NEWS, MEDICAL, REFERENCES, CHINESE, POSTS]), st.text() | st.text("U.S'nt1,- \n#"))
def test_no_visible_character_is_lost_and_sentences_cover_the_tokens(splitter, text):
    whole, lengths = split(splitter, text)
    assert whole.tokens == [text[start:end] for start, end in whole.offsets]

    def visible(string):
        return [character for character in string if not character.isspace() and character not in "\u200b\ufeff"]

    assert visible("".join(whole.tokens)) == visible(text)
    assert sum(lengths) == len(whole.tokens)


def test_sentences_end_where_the_corpus_ended_them_or_at_a_blank_line():
    assert split(NEWS, "The U.S. Army left. It is a. b test\n\nso\nthen")[1] == [5, 6, 2]
    assert split(CHINESE, "他来。好")[1] == [3, 1]
    assert split(REFERENCES, "A title. The Journal.")[1] == [4]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [("我们去北京了", "我们 去 北京 了"), ("The 北京firm", "The 北京 firm"), ("กินข้าว", "กิ น ข้ า ว")],
)
def test_a_script_without_spaces_gives_known_words_and_else_characters(text, tokens):
    splitter = Splitter.learn([["我们", "去", "北京", "。"]] * 5)
    assert split(splitter, text)[0].tokens == tokens.split()


def test_a_pickled_splitter_holds_none_of_the_text_that_it_has_split():
    splitter = Splitter(clitics=["'s"])
    splitter.split("my password's hunter2!")
    assert b"hunter2" not in pickle.dumps(splitter)
    assert pickle.loads(pickle.dumps(splitter)) == splitter
