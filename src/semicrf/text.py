"""Splits raw text into tokens and sentences, the way a training corpus was split.

In tagging, patterns run with `concurrent=False`: threads that hand over the GIL at every match slow each other down.
"""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from itertools import accumulate, chain, compress, pairwise
from typing import Any, Self

import regex

from semicrf.spans import Stretch

_LETTER = r"[\p{L}\p{N}\p{M}_\u00ad\u200c\u200d]"
_GAP = r"\s\x1c-\x1f\u200b\ufeff"
_MARK = rf"[^{_GAP}\p{{L}}\p{{N}}\p{{M}}_]"
_MODIFIER = r"\p{M}|\p{Emoji_Modifier}|\u200d\p{Extended_Pictographic}"
_SYMBOL = rf"\p{{Regional_Indicator}}{{2}}|[^{_GAP}](?:{_MODIFIER})*+"  # \X takes quadratic time on flags
_IN_WORD = regex.compile(rf"(?<=\p{{L}}){_MARK}(?={_LETTER})|(?<={_LETTER}){_MARK}(?=\p{{L}})")
_IN_NUMBER = regex.compile(rf"(?<=\d){_MARK}(?=\d)")
_LEADING = regex.compile(rf"^{_MARK}(?=\p{{L}})")
_TRAILING = regex.compile(rf"(?<={_LETTER}){_MARK}+$")
_CLITIC = regex.compile(r"n?'\p{Ll}{1,2}")
_ABBREVIATION = regex.compile(r"\p{L}[\p{L}.]{0,9}\.")
_BLANK_LINE = regex.compile(r"\n[^\S\n]*\n")
_OPENS_A_SENTENCE = regex.compile(r"[^\p{Ll}\p{Pe}\p{Pf},;.!?]")
_TITLE = regex.compile(r"(?r)(?<!\p{L})\p{Lu}\p{L}{0,3}\.\Z")
_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_UNSPACED = regex.compile(rf"(?:[{_SCRIPTS}]\p{{M}}*+)++")
_CHARACTER = regex.compile(r".\p{M}*+")
_LONGEST_UNSPACED_WORD = 16
_PIECES_TO_REMEMBER, _LONGEST_TO_REMEMBER = 50_000, 20
_STOPS = "!.?।。！？"


def composed(token: str) -> str:
    """The token in Unicode's form NFC, unless it is far longer than any word: composing can take quadratic time."""
    return unicodedata.normalize("NFC", token) if len(token) < 1000 else token


def is_unspaced(text: str) -> bool:
    """Whether most of the text is in a script that has no spaces between its words."""
    return not text.isascii() and 2 * sum(map(len, _UNSPACED.findall(text))) > len(text) - text.count(" ")


def _one_of(marks: str) -> str:
    return f"[{regex.escape(marks + '’' * (chr(39) in marks), special_only=False)}]" if marks else "(?!)"


def _any_of(words: list[str]) -> str:
    return "|".join(regex.escape(word).replace("'", "['’]") for word in words) or "(?!)"


@dataclass(frozen=True)
class Splitter:
    """The defaults suit English news. `learn` takes them from a corpus of tokens, and `fit` from one of raw text."""

    unit: str = "word"  # or "character", or "space" if punctuation stays on its word
    in_words: str = "-.'&"  # the marks that do not split a word
    in_numbers: str = ".,:/-"
    leading: str = ""  # the marks that belong to the word after them, as in #tag
    repeated: str = ".-"  # the marks of which a run is one token
    links: bool = True  # whether a URL is one token
    clitics: list[str] = field(default_factory=list)  # split from their word, as 's is
    abbreviations: list[str] = field(default_factory=list)  # keep their full stop
    sentence_ends: list[str] = field(default_factory=list)
    titles: bool = False  # whether a sentence goes on after a short capitalised word and a stop, such as Dr. or J.
    unspaced_words: list[str] | None = None  # in a script without spaces, all else is characters; None keeps runs whole

    @classmethod
    def learn(cls, sentences: Sequence[Sequence[str]]) -> Self:
        counts = Counter(chain.from_iterable(sentences))
        last = Counter(tokens[-1] for tokens in sentences if tokens)
        marked = {token: count for token, count in counts.items() if not token.isalnum()}
        ends = sorted(
            token for token, count in marked.items() if len(token) == 1 and last[token] >= max(0.7 * count, 3)
        )
        if sum(count for token, count in counts.items() if len(token) == 1) >= 0.97 * counts.total():
            return cls("character", sentence_ends=ends)

        def uses(pattern: regex.Pattern[str]) -> Counter[str]:
            found: Counter[str] = Counter()
            for token, count in marked.items():
                for mark in pattern.findall(token):
                    found[mark[-1]] += count
            return found

        def usual(found: Counter[str], share: float) -> str:
            """The marks found at least this often, as a share of how often they stand alone."""
            return "".join(sorted(mark for mark, count in found.items() if count > share * counts[mark]))

        trailing = uses(_TRAILING)
        if trailing[","] + trailing["."] > counts[","] + counts["."]:
            return cls("space")
        runs = Counter(
            token[0] for token in marked if len(token) > 1 and len(set(token)) == 1 and regex.match(_MARK, token)
        )
        return cls(
            in_words=usual(uses(_IN_WORD), 0.03),
            in_numbers=usual(uses(_IN_NUMBER), 0.01),
            leading=usual(uses(_LEADING), 1).replace("'", ""),
            repeated="".join(sorted(runs)),
            links=any("://" in token for token in marked) or counts["http"] + counts["https"] == 0,
            clitics=sorted(token for token, count in marked.items() if count > 2 and _CLITIC.fullmatch(token)),
            abbreviations=sorted(
                token
                for token, count in marked.items()
                if _ABBREVIATION.fullmatch(token) and 4 * count > counts[token[:-1]]
            ),
            sentence_ends=ends,
            unspaced_words=sorted(
                token
                for token in counts
                if not token.isascii() and 1 < len(token) <= _LONGEST_UNSPACED_WORD and _UNSPACED.fullmatch(token)
            ),
        )

    @classmethod
    def fit(cls, marked: Sequence[tuple[str, Sequence[Stretch]]]) -> Self:
        """For texts that have no tokens, only the characters of their spans: one that seldom splits against those."""
        quoted = [text[start:end] for text, spans in marked for start, end in spans]
        few = len(quoted) / 200
        cuts = [  # where a span starts or ends with no space beside it: two characters on each side
            f"{text[max(edge - 2, 0) : edge]:>2}{text[edge : edge + 2]:<2}"
            for text, spans in marked
            for edge in set(chain.from_iterable(spans))
            if 0 < edge < len(text) and not (text[edge - 1].isspace() or text[edge].isspace())
        ]
        whole = " ".join(text for text, _ in marked)
        visible = sum(len("".join(text.split())) for text, _ in marked)
        if is_unspaced(whole) or 2 * sum(cut[1:3].isalpha() for cut in cuts) > max(len(quoted), 20):
            splitter = cls("character", sentence_ends=[stop for stop in _STOPS if stop != "."])
        elif 20 * len(cuts) < len(quoted) and (
            sum(text.endswith((",", ";", ":")) for text in quoted) > max(5 * len(cuts), 10 * few)
            or sum(len("".join(text.split())) for text in quoted) >= visible
        ):
            return cls("space")
        else:

            def uncut(marks: str, inside: regex.Pattern[str]) -> str:
                found = Counter(mark for cut in cuts if cut[2:] != "'s" for mark in inside.findall(cut))
                return "".join(mark for mark in marks if found[mark] <= few)

            in_words, in_numbers = uncut(cls.in_words, _IN_WORD), uncut(cls.in_numbers, _IN_NUMBER)
            splitter = cls("word", in_words, in_numbers, clitics=["'s"], sentence_ends=list(_STOPS), titles=True)
            splitter = replace(splitter, unspaced_words=[])
        crossed: Counter[str] = Counter()
        for tokens, lengths in map(splitter.split, quoted):
            crossed.update(tokens[end - 1] for end in accumulate(lengths[:-1]))
        return replace(splitter, sentence_ends=[stop for stop in splitter.sentence_ends if crossed[stop] <= few])

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the pieces of text that it remembers."""
        return Splitter, astuple(self)

    @cached_property
    def _token(self) -> regex.Pattern[str]:
        """Finds the tokens in a piece of text that has no white space."""
        if self.unit != "word":
            return regex.compile(rf"[^{_GAP}]+" if self.unit == "space" else rf"[^{_GAP}]\p{{M}}*")
        clitic = rf"(?i:{_any_of(self.clitics)})(?!{_LETTER})"
        join = rf"(?<=\d){_one_of(self.in_numbers)}(?=\d)|(?!{clitic}){_one_of(self.in_words)}(?!(?<=\d.)\d)"
        word = rf"(?:(?<!{_LETTER}){_one_of(self.leading)})?{_LETTER}++(?:(?:{join}){_LETTER}++)*+"
        if "n't" in self.clitics:
            word = rf"\p{{L}}{{1,8}}?(?=n['’]t(?!{_LETTER}))|{word}"
        link = rf"https?://[^{_GAP}]{{0,2000}}[\w/]|" if self.links else ""
        runs = "".join(f"{regex.escape(mark)}{{2,}}|" for mark in self.repeated)
        return regex.compile(rf"{link}(?<={_LETTER}){clitic}|{word}|{runs}{_SYMBOL}")

    @cached_property
    def _abbreviations(self) -> frozenset[str]:
        return frozenset(self.abbreviations)

    @cached_property
    def _unspaced_words(self) -> dict[str, bool]:
        """Every start of a known word, and whether it is a word itself."""
        words = self.unspaced_words or []
        return {word[:size]: False for word in words for size in range(1, len(word))} | dict.fromkeys(words, True)

    def _space_out(self, run: regex.Match[str]) -> str:
        """A run of a script without spaces, with spaces around each longest known word, or else each character."""
        characters, known, words, start = _CHARACTER.findall(run[0], concurrent=False), self._unspaced_words, [], 0
        while start < len(characters):
            word = longer = characters[start]
            end = start + 1
            for after in range(end, len(characters)):
                if (longer := longer + characters[after]) not in known:
                    break
                if known[longer]:
                    word, end = longer, after + 1
            words.append(word)
            start = end
        return f" {' '.join(words)} "

    @cached_property
    def _recent(self) -> dict[str, tuple[str, ...]]:
        return {}

    def _remembered_tokens(self, piece: str) -> tuple[str, ...]:
        if len(self._recent) > _PIECES_TO_REMEMBER:
            self._recent.clear()
        tokens = tuple(self._tokens(piece))
        return self._recent.setdefault(piece, tokens) if len(piece) <= _LONGEST_TO_REMEMBER else tokens

    def _tokens(self, piece: str) -> list[str]:
        if piece in self._abbreviations or piece in self.clitics:
            return [piece]
        found = self._token.findall(piece, concurrent=False)
        if "." not in found or sum(map(len, found)) < len(piece):
            return found
        tokens = found[:1]
        for token in found[1:]:
            if token == "." and tokens[-1] + token in self._abbreviations:
                tokens[-1] += token
            else:
                tokens.append(token)
        return tokens

    def split(self, text: str) -> tuple[list[str], list[int]]:
        """The text's tokens, and how many of them each of its sentences has.

        Every character but white space is in a token, so each is found by searching on from the one before.
        A sentence ends at a blank line, or at a mark that ended the corpus's sentences.
        """
        if self.unit == "space" and not self.sentence_ends and text.isascii() and "\n" not in text:
            return (pieces := text.split()), [len(pieces)]
        tokens: list[str] = []
        ends, spaced, recent = self.sentence_ends, self.unit != "character", self._recent.get
        cuts = {0}
        marks: list[int] = []
        if self.unspaced_words is not None and not text.isascii():
            text = _UNSPACED.sub(self._space_out, text, concurrent=False)
        for paragraph in _BLANK_LINE.split(text, concurrent=False) if "\n" in text else (text,):
            for piece in paragraph.split():
                if spaced and piece.isalnum():
                    tokens.append(piece)
                    continue
                tokens += (own := recent(piece) or self._remembered_tokens(piece))
                if not spaced:
                    marks += compress(range(len(tokens) - len(own) + 1, len(tokens) + 1), map(ends.__contains__, own))
                elif (
                    piece[-1] in ends
                    and tokens[-1] in ends
                    and not (self.titles and _TITLE.match(piece, concurrent=False))
                ):
                    marks.append(len(tokens))
            cuts.add(len(tokens))
        for after in marks:
            if after < len(tokens) and _OPENS_A_SENTENCE.match(tokens[after], concurrent=False):
                cuts.add(after)
        return tokens, [len(tokens)] if len(cuts) <= 2 else [end - start for start, end in pairwise(sorted(cuts))]
