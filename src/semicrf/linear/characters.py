"""Text as code points, and what the features need to know of each."""

import unicodedata

import numpy as np

from semicrf.compiled.codes import Codes, code_points

FOLDED, SYMBOL = range(2)
_SCRIPT_SYMBOLS = {"CJK": "字", "HIRAGANA": "あ", "KATAKANA": "ア", "KATAKANA-HIRAGANA": "ア", "HANGUL": "한"}
_PLAIN_QUOTES = {"‘": "'", "’": "'", "“": '"', "”": '"'}

# [code point, FOLDED or SYMBOL], filled in as characters are met.
CHARACTERS: Codes = np.zeros((0x110000, 2), np.int32)


def _symbol(character: str) -> str:
    """What stands for the character in a word's shape."""
    if character.isupper() or character.istitle():
        return "X"
    if character.islower():
        return "x"
    if character.isnumeric():
        return "d" if character.isdigit() else "n"
    if unicodedata.category(character)[0] in "LM":
        return _SCRIPT_SYMBOLS.get(unicodedata.name(character, "").partition(" ")[0], "a")
    return character if character != "\0" else " "


def _learn(codes: list[int]) -> None:
    for code in codes:
        character = chr(code)
        folded = "0" if character.isdigit() else _PLAIN_QUOTES.get(character, character).lower()[0]
        CHARACTERS[code, FOLDED] = ord(folded)
        CHARACTERS[code, SYMBOL] = ord(_symbol(character))  # last, since it tells other threads that both are there


_learn(list(range(128)))


def encode(text: str) -> Codes:
    """The text's code points, all of which are then in `CHARACTERS`."""
    codes = code_points(text)
    if not text.isascii() and len(unmet := codes[CHARACTERS[codes, SYMBOL] == 0]):
        _learn(np.unique(unmet).tolist())
    return codes


def decode(codes: Codes) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")
