"""Finds a batch's distinct words, and does all the string work once for each."""

import unicodedata
from typing import NamedTuple

import numpy as np

from semicrf.compiled.codes import Codes
from semicrf.compiled.decorators import kernel, step
from semicrf.compiled.functions import scramble
from semicrf.compiled.room import Room, empty, zeros
from semicrf.compiled.tables import Keys, Table, expect, find, find_or_add, slots_for, table_of
from semicrf.lattice.arrays import Ints
from semicrf.linear.characters import CHARACTERS, FOLDED, SYMBOL, decode, encode
from semicrf.linear.templates import CLASS, LOWER, SHAPE, SPELLINGS, SUFFIX2, SUFFIX3
from semicrf.tagging.batch import Batch, token_edges
from semicrf.text import composed

CLASSES = (
    "edge",
    "Title",
    "lower",
    "UPPER",
    "digits",
    "uncased",
    "with digits",
    "MiXed",
    "lower with marks",
    ",",
    ".",
    "-",
    "mark",
)
_TITLE, _LOWERCASE, _UPPERCASE, _DIGITS, _UNCASED, _WITH_DIGITS, _MIXED, _MARKED, _COMMA, _STOP, _DASH, _MARK = range(
    1, 13
)
# How a word begins.
NO_CASE, SMALL, CAPITAL, ALL_CAPITALS = range(4)

_WORD, _LOWER, _SHAPE, _LONG_SHAPE, _PREFIX, _SUFFIX, _TRIGRAM = range(len(SPELLINGS))
_LONGEST_AFFIX, _MOST_TRIGRAMS = 4, 20
MOST_SPELLINGS = 4 + 2 * _LONGEST_AFFIX + _MOST_TRIGRAMS
_BIG, _LITTLE, _DIGIT = map(ord, "Xxd")


class Words(NamedTuple):
    of_token: Ints  # [token]: its word
    first_tokens: Ints  # [word]: where it first occurs
    values: Keys  # [word, attribute], for the attributes up to CLASS
    cases: Ints  # [word]: NO_CASE, SMALL, CAPITAL or ALL_CAPITALS
    lowers: Ints  # [word]: a number, below the number of words, that is the same for words with the same LOWER
    bounds: Ints  # [word + 1]: where its spellings are in the next two
    hashes: Keys  # [spelling]
    spellings: Ints  # [spelling]: its index in SPELLINGS, and its start and end in the pool
    pool: Codes


@step
def _hash(codes: Codes, start: int, end: int) -> int:
    value = end - start
    for index in range(start, end):
        value = (value ^ codes[np.uint64(index)]) * 0x2545F4914F6CDD1D
        value ^= value >> 29
    return scramble(value)


@kernel
def _hash_each(codes: Codes, edges: Ints, hashes: Keys) -> None:
    for index in range(len(hashes)):
        hashes[index] = _hash(codes, edges[index], edges[index + 1] - 1)


def hash_strings(strings: list[str]) -> Keys:
    hashes = np.empty(len(strings), np.int64)
    _hash_each(encode(" ".join(strings)), token_edges(strings), hashes)
    return hashes


@kernel
def _find_places(table: Table, known: Keys, places: Ints) -> None:
    """`places[number]` gets the index of a `known` key that has that number in the table."""
    for index in range(len(known)):
        expect(table, known[min(index + MOST_SPELLINGS, len(known) - 1)])
        places[find(table, known[index])] = index


def strings_of(hashes: Keys, words: Words, others: list[str]) -> list[str]:
    """The spellings, or other strings, that have these hashes."""
    count, edges, pool = words.bounds[-1], token_edges(others) + len(words.pool), decode(words.pool) + " ".join(others)
    places = np.zeros(len(hashes) + 1, np.int64)
    _find_places(table_of(hashes), np.append(words.hashes[:count], hash_strings(others)), places)
    starts, ends = (
        np.append(words.spellings[:count, 1], edges[:-1]),
        np.append(words.spellings[:count, 2], edges[1:] - 1),
    )
    return [pool[start:end] for start, end in zip(starts[places[1:]].tolist(), ends[places[1:]].tolist(), strict=True)]


@kernel
def _number_words(codes: Codes, edges: Ints, table: Table, of_token: Ints, first_tokens: Ints) -> tuple[int, int]:
    """The number of distinct words, and of their characters."""
    count = characters = 0
    for token in range(len(of_token)):
        of_token[token] = find_or_add(table, _hash(codes, edges[token], edges[token + 1] - 1), count + 1) - 1
        if of_token[token] == count:
            first_tokens[count] = token
            count += 1
            characters += edges[token + 1] - 1 - edges[token]
    return count, characters


@step
def _write_shape(codes: Codes, start: int, end: int, characters: Codes, most: int, pool: Codes, at: int) -> int:
    """Write each character's symbol, at most `most` times running, and return where the shape ends."""
    previous = run = 0
    for index in range(start, end):
        symbol = characters[codes[index], SYMBOL]
        run = run + 1 if symbol == previous else 1
        pool[at], previous = symbol, symbol
        at += run <= most
    return at


@step
def _class_and_case(pool: Codes, start: int, end: int) -> tuple[int, int]:
    """From a word's shape."""
    capital = small = digit = False
    for index in range(start, end):
        capital, small, digit = (
            capital or pool[index] == _BIG,
            small or pool[index] == _LITTLE,
            digit or pool[index] == _DIGIT,
        )
    first = pool[start] if end > start else 0
    case = SMALL if first == _LITTLE else NO_CASE if first != _BIG else CAPITAL if small else ALL_CAPITALS
    if end - start == 2 and first == _BIG and small:
        return _TITLE, case
    if end - start != 1:
        return _WITH_DIGITS if digit else _MIXED if capital else _MARKED if small else _MARK, case
    if capital or small or digit:
        return _UPPERCASE if capital else _LOWERCASE if small else _DIGITS, case
    if first == ord("a") or first >= ord("あ"):
        return _UNCASED, case
    return _COMMA if first == ord(",") else _STOP if first == ord(".") else _DASH if first == ord("-") else _MARK, case


@step
def _add_spelling(words: Words, count: int, kind: int, start: int, end: int) -> int:
    words.hashes[count] = _hash(words.pool, start, end)
    words.spellings[count, 0], words.spellings[count, 1], words.spellings[count, 2] = kind, start, end
    return count + 1


@kernel
def _spell_words(codes: Codes, edges: Ints, characters: Codes, table: Table, words: Words) -> None:
    pool, values = words.pool, words.values
    count = at = 0
    for word in range(len(values)):
        start, end = edges[words.first_tokens[word]], edges[words.first_tokens[word] + 1] - 1
        size = end - start
        lower, shape = at + size, at + 2 * size
        for index in range(size):
            pool[at + index] = codes[start + index]
            pool[lower + index] = characters[codes[start + index], FOLDED]
        long_shape = _write_shape(codes, start, end, characters, 1, pool, shape)
        cuts = (at, lower, shape, long_shape, _write_shape(codes, start, end, characters, 4, pool, long_shape))
        at = cuts[-1]

        words.bounds[word] = count
        for kind in range(_PREFIX):
            count = _add_spelling(words, count, kind, cuts[kind], cuts[kind + 1])
        values[word, SHAPE] = words.hashes[words.bounds[word] + _SHAPE]
        values[word, LOWER] = values[word, SUFFIX2] = values[word, SUFFIX3] = words.hashes[words.bounds[word] + _LOWER]
        for letters in range(1, min(size, _LONGEST_AFFIX) + 1 if size > 1 else 0):
            count = _add_spelling(words, count, _PREFIX, lower, lower + letters)
            count = _add_spelling(words, count, _SUFFIX, shape - letters, shape)
            if letters in (2, 3):
                values[word, SUFFIX2 + letters - 2] = words.hashes[count - 1]
        for index in range(lower + 1, min(shape - 3, lower + 1 + _MOST_TRIGRAMS)):
            count = _add_spelling(words, count, _TRIGRAM, index, index + 3)
        values[word, CLASS], words.cases[word] = _class_and_case(pool, shape, long_shape)
        words.lowers[word] = find_or_add(table, values[word, LOWER], word + 1) - 1
    words.bounds[len(values)] = count


def spelling_of(batch: Batch) -> tuple[Codes, Ints]:
    """The code points of its tokens, composed, and their edges."""
    if unicodedata.is_normalized("NFC", batch.text):
        return encode(batch.text), batch.edges
    tokens = list(map(composed, batch.tokens))
    return encode(" ".join(tokens)), token_edges(tokens)


@step
def words_of(room: Room, codes: Codes, edges: Ints, characters: Codes) -> Words:
    tokens = len(edges) - 1
    of_token, first_tokens = empty(room, (tokens,), np.int64), empty(room, (tokens,), np.int64)
    count, letters = _number_words(codes, edges, zeros(room, (slots_for(tokens),), np.int64), of_token, first_tokens)
    most = min(count * MOST_SPELLINGS, count * (MOST_SPELLINGS - _MOST_TRIGRAMS) + letters)
    words = Words(
        of_token=of_token,
        first_tokens=first_tokens[:count],
        values=empty(room, (count, CLASS + 1), np.int64),
        cases=empty(room, (count,), np.int64),
        lowers=empty(room, (count,), np.int64),
        bounds=empty(room, (count + 1,), np.int64),
        hashes=empty(room, (most,), np.int64),
        spellings=empty(room, (most, 3), np.int64),
        pool=zeros(room, (4 * letters + 1,), np.int32),
    )
    _spell_words(codes, edges, characters, zeros(room, (slots_for(count),), np.int64), words)
    return words


def find_words(batch: Batch) -> Words:
    return words_of(None, *spelling_of(batch), CHARACTERS)
