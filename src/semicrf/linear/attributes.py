"""Gives each token its attributes: from its word, the lexicon, its sentence and the word's other mentions."""

from typing import NamedTuple

import numpy as np

from semicrf.compiled.decorators import kernel, step
from semicrf.compiled.room import Room, empty, zeros
from semicrf.compiled.tables import Keys, Table
from semicrf.knowledge.clues import SEGMENT_TOKENS
from semicrf.lattice.arrays import Ints
from semicrf.lattice.segments import role_of
from semicrf.linear.lexicon import PHRASE_USE, PHRASE_USUAL, WORD_CAPITALS, WORD_USE, WORD_USUAL, Lexicon, match
from semicrf.linear.templates import (
    ATTRIBUTES,
    BIAS,
    CAPITALS,
    CLASS,
    EIGHTH,
    ELSEWHERE,
    MATCH,
    PLACE,
    REACH,
    SENTENCE,
    USE,
    USUAL,
)
from semicrf.linear.words import ALL_CAPITALS, CAPITAL, SMALL, Words
from semicrf.tagging.batch import Batch

SENTENCE_CASES = ("edge", "all capitals", "every word capitalised", "no capitals", "mostly capitalised", "mostly small")
_SHOUTED = 1
# The bits of ELSEWHERE.
MENTION_CASES = ("small", "capitalised", "capitalised by position")
NO_MENTION = -1
_NO_FOLDS = np.zeros(0, np.int64)


class Attributes(NamedTuple):
    values: Keys  # [place, attribute], with REACH places of zeros around each row
    places: Ints  # [token]
    left: Ints  # [token]: how many tokens there are from it to the end of its row
    mentions: Ints  # [token]: the place of the same word's most telling other mention
    phrases: Ints  # [token, length - 1]: what the lexicon knows of the phrase that starts there, or 0


@step
def _sentence_case(words: Words, first: int, end: int) -> int:
    small = capital = shouted = 0
    for token in range(first, end):
        case = words.cases[words.of_token[token]]
        small, capital, shouted = small + (case == SMALL), capital + (case == CAPITAL), shouted + (case == ALL_CAPITALS)
    if small == 0:
        return _SHOUTED if capital == 0 else 2
    return 3 if capital + shouted == 0 else 4 if capital + shouted > small else 5


@kernel
def _describe_rows(words: Words, firsts: Ints, lengths: Ints, facts: Ints, folds: Ints, found: Attributes) -> None:
    """`found.phrases` comes in holding the lexicon's entries."""
    values, places, left, _, phrases = found
    for row in range(len(firsts)):
        first, end = firsts[row], firsts[row] + lengths[row]
        sentence = _sentence_case(words, first, end)
        for token in range(first, end):
            place, entry = token + REACH * (row + 1), phrases[token, 0]
            known = facts[folds[token] if len(folds) else len(facts) - 1]
            places[token], left[token] = place, end - token
            for attribute in range(CLASS + 1):
                values[place, attribute] = words.values[words.of_token[token], attribute]
            values[place, USE], values[place, USUAL] = known[entry, WORD_USE], known[entry, WORD_USUAL]
            values[place, CAPITALS], values[place, SENTENCE] = known[entry, WORD_CAPITALS], sentence
            values[place, PLACE] = min(token - first, 2) + 1
            values[place, EIGHTH] = (token - first) * 8 // lengths[row] + 1
            values[place, BIAS] = 1
            for k in range(phrases.shape[1]):
                entry = phrases[token, k]
                if entry == 0:
                    break
                phrases[token, k] = known[entry, PHRASE_USE]
                for j in range(k + 1 if known[entry, PHRASE_USUAL] else 0):  # the longest match over a token holds
                    if values[place + j, MATCH] % 4 <= min(k, 3):
                        values[place + j, MATCH] = (known[entry, PHRASE_USUAL] * 4 + role_of(j, 0, k + 1)) * 4 + min(
                            k, 3
                        )


@step
def _mention_case(words: Words, values: Keys, token: int, place: int) -> int:
    """An index into MENTION_CASES."""
    if words.cases[words.of_token[token]] == SMALL:
        return 0
    return 1 if values[place, PLACE] > 1 and values[place, SENTENCE] != _SHOUTED else 2


@kernel
def _find_mentions(words: Words, firsts: Ints, contexts: Ints, found: Attributes, seen: Ints) -> None:
    """The most telling mention is a capitalised one, outside a heading, with the most capitalised neighbours.

    `seen[lower]` holds the counts of MENTION_CASES in the context, then the two best places, then their merits.
    """
    values, places, left, mentions, _ = found
    of_token, cases, lowers = words.of_token, words.cases, words.lowers
    first = 0
    for row in range(len(firsts)):
        if row + 1 < len(firsts) and contexts[row + 1] == contexts[row]:
            continue
        end = firsts[row + 1] if row + 1 < len(firsts) else len(places)
        for token in range(first, end):
            for column in range(seen.shape[1]):
                seen[lowers[of_token[token]], column] = 0
        for token in range(first, end):
            tally, place = seen[lowers[of_token[token]]], places[token]
            if cases[of_token[token]] >= SMALL:
                tally[_mention_case(words, values, token, place)] += 1
            if cases[of_token[token]] >= CAPITAL and values[place, SENTENCE] != _SHOUTED:
                merit = 1 + (values[place, PLACE] > 2 and cases[of_token[token - 1]] >= CAPITAL)
                merit += left[token] > 1 and cases[of_token[token + 1]] >= CAPITAL
                if merit > tally[5]:
                    tally[3], tally[4], tally[5], tally[6] = place, tally[3], merit, tally[5]
                elif merit > tally[6]:
                    tally[4], tally[6] = place, merit
        for token in range(first, end):
            tally, place = seen[lowers[of_token[token]]], places[token]
            mentions[token] = NO_MENTION
            if cases[of_token[token]] >= CAPITAL:
                own = _mention_case(words, values, token, place)
                for case in range(3):
                    values[place, ELSEWHERE] |= (tally[case] > (case == own)) << case
                other = tally[3] if tally[3] != place else tally[4]
                mentions[token] = other if other else NO_MENTION
        first = end


@step
def attributes_of(
    room: Room, words: Words, firsts: Ints, lengths: Ints, contexts: Ints, table: Table, facts: Ints, folds: Ints
) -> Attributes:
    """`table` and `facts` are the lexicon's."""
    tokens = len(words.of_token)
    found = Attributes(
        values=zeros(room, (tokens + REACH * (len(lengths) + 1), len(ATTRIBUTES)), np.int64),
        places=empty(room, (tokens,), np.int64),
        left=empty(room, (tokens,), np.int64),
        mentions=empty(room, (tokens,), np.int64),
        phrases=zeros(room, (tokens, SEGMENT_TOKENS), np.int32),
    )
    match(table, words.of_token, words.values, firsts, lengths, found.phrases)
    _describe_rows(words, firsts, lengths, facts, folds, found)
    _find_mentions(words, firsts, contexts, found, empty(room, (len(words.cases), 7), np.int64))
    return found


def find_attributes(batch: Batch, words: Words, lexicon: Lexicon, folds: Ints = _NO_FOLDS) -> Attributes:
    """With `folds`, each token sees the lexicon without its own fold."""
    return attributes_of(None, words, batch.firsts, batch.lengths, batch.contexts, lexicon.table, lexicon.facts, folds)
