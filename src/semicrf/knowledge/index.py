"""An index of a dictionary's entries, which finds those nearest to a segment without going through them.

By words: it holds each subset of each entry's words, with the smallest entries that have it. A segment's nearest
entry is the smallest for one of the segment's own subsets, so Jaccard and TF-IDF similarities are exact.
By characters: it holds each beginning of each entry, spaces aside, with the shortest entries that begin so.
"""

import math
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from semicrf.compiled.codes import code_points
from semicrf.compiled.decorators import kernel, step
from semicrf.compiled.functions import scramble
from semicrf.compiled.tables import ABSENT, Keys, Table, empty_table, find, find_or_add, table_of
from semicrf.errors import InputError
from semicrf.knowledge.clues import SEGMENT_TOKENS
from semicrf.lattice.arrays import Floats, Ints

JACCARD, TF_IDF, JARO_WINKLER = range(3)
_MOST_WORDS = 8  # of a longer entry, the rarest are indexed
_MOST_KEYS = 60_000_000
_SHORTEST_PREFIX = 4
_PLAIN = str.maketrans("‘’“”‐‑–", "''\"\"---")


@lru_cache(maxsize=1 << 16)
def _folded(token: str) -> str:
    return "".join(unicodedata.normalize("NFKC", token).casefold().translate(_PLAIN).split())


def folded(token: str) -> str:
    """The form in which tokens are compared."""
    return _folded(token) if len(token) < 200 else token.casefold()


class Text(NamedTuple):
    """Folded tokens, end to end."""

    codes: Ints
    edges: Ints  # [token + 1]
    hashes: Keys  # [token]


class Index(NamedTuple):
    """Entries and words count from 1. Each place for the best entry has one for the second best, or 0."""

    words: Table
    weights: Floats  # [word]: its squared inverse document frequency; word 0 is any other
    sizes: Floats  # [entry, JACCARD or TF_IDF or JARO_WINKLER]: its distinct words, their weight, its characters
    subsets: Table
    smallest: Ints  # [subset, JACCARD or TF_IDF, rank]
    prefixes: Table
    shortest: Ints  # [prefix, rank]


class Matches(NamedTuple):
    words: Ints  # [token]
    longest: Ints  # [token]: the tokens of the longest entry that starts there, or 0
    exact: Ints  # [token, length - 1]: the entry that it is, or 0
    similarity: Floats  # [token, length - 1, measure]; Jaro-Winkler is left to the caller
    near: Ints  # [token, length - 1, 2]: the nearest entry by TF-IDF, and one with the longest common beginning
    sizes: Floats  # [token, length - 1, JACCARD or TF_IDF]


@step
def _longer(key: int, code: int) -> int:
    return scramble(key * 3 ^ (code + 1))


@kernel
def _hash_tokens(text: Text) -> None:
    for token in range(len(text.hashes)):
        key = 0
        for place in range(text.edges[token], text.edges[token + 1]):
            key = _longer(key, text.codes[place])
        text.hashes[token] = key


def text_of(forms: Sequence[str]) -> tuple[str, Text]:
    joined, edges = "".join(forms), np.zeros(len(forms) + 1, np.int64)
    np.fromiter(map(len, forms), np.int64, len(forms)).cumsum(out=edges[1:])
    text = Text(code_points(joined), edges, np.empty_like(edges[1:]))
    _hash_tokens(text)
    return joined, text


@step
def _offer(best: Ints, entry: int, sizes: Floats, measure: int) -> None:
    if best[0] == 0 or sizes[entry, measure] < sizes[best[0], measure]:
        best[0], best[1] = entry, best[0]
    elif best[1] == 0 or sizes[entry, measure] < sizes[best[1], measure]:
        best[1] = entry


@kernel
def _fill(index: Index, codes: Ints, edges: Ints, hashes: Keys, bounds: Ints) -> None:
    """An entry's characters are between its `edges`, and its distinct words' `hashes` between its `bounds`."""
    prefixes = subsets = 0
    for entry in range(1, len(edges)):
        key = 0
        for place in range(edges[entry - 1], edges[entry]):
            key = _longer(key, codes[place])
            slot = find_or_add(index.prefixes, key, prefixes + 1)
            prefixes = max(prefixes, slot)
            _offer(index.shortest[slot], entry, index.sizes, JARO_WINKLER)
        count = min(bounds[entry] - bounds[entry - 1], _MOST_WORDS)
        for chosen in range(1, 1 << count):
            key = 0
            for word in range(count):
                key ^= hashes[bounds[entry - 1] + word] * (chosen >> word & 1)
            slot = find_or_add(index.subsets, key, subsets + 1)
            subsets = max(subsets, slot)
            for measure in range(2):
                _offer(index.smallest[slot, measure], entry, index.sizes, measure)


def index_of(text: Text, lengths: Ints) -> tuple[Index, Ints]:
    """From the tokens of distinct entries, and how many each has. Also gives each token's word."""
    hashes, words = np.unique(text.hashes, return_inverse=True)
    pairs = np.unique(np.arange(len(lengths)).repeat(lengths) * len(hashes) + words)
    owners, members = np.divmod(pairs, max(len(hashes), 1))
    weights = (np.log((1 + len(lengths)) / (1 + np.bincount(members + 1, minlength=1))) + 1) ** 2
    edges, counts = text.edges[np.append(0, lengths.cumsum())], np.bincount(owners)
    sizes = np.zeros((len(lengths) + 1, 3), np.float32)
    sizes[1:] = np.column_stack([counts, np.bincount(owners, weights[members + 1]), np.diff(edges)])
    subsets, prefixes = int((2 ** np.minimum(counts, _MOST_WORDS)).sum()), len(text.codes)
    if subsets + prefixes > _MOST_KEYS:
        raise InputError(f"The dictionary is over the limit of {_MOST_KEYS:,} characters and subsets of words.")
    smallest, shortest = np.zeros((subsets + 1, 2, 2), np.int32), np.zeros((prefixes + 1, 2), np.int32)
    index = Index(table_of(hashes), weights, sizes, empty_table(subsets), smallest, empty_table(prefixes), shortest)
    rarest_first = members[np.lexsort((-weights[members + 1], owners))]
    _fill(index, text.codes, edges, hashes[rarest_first], np.append(0, counts.cumsum()))
    return index, words + 1


@step
def _match_characters(index: Index, text: Text, start: int, left: int, without_own: bool, found: Matches) -> None:
    key, slot, first, place = 0, 0, text.edges[start], text.edges[start]
    for k in range(left):
        end = text.edges[start + k + 1]
        while place < end and find(index.prefixes, _longer(key, text.codes[place])) != ABSENT:
            key, place = _longer(key, text.codes[place]), place + 1
            slot = find(index.prefixes, key)
        entry = index.shortest[slot, 0]
        whole = place == end > text.edges[start + k] and index.sizes[entry, JARO_WINKLER] == end - first
        if whole:
            found.longest[start] = k + 1
        if k < SEGMENT_TOKENS:
            found.exact[start, k] = entry * whole
            if place - first >= max(_SHORTEST_PREFIX, (end - first) / 3):
                found.near[start, k, 1] = index.shortest[slot, 1] if whole and without_own else entry
        if place < end and (k + 1 >= SEGMENT_TOKENS or 3 * (place - first) < end - first):
            break


@step
def _measure_segments(index: Index, text: Text, start: int, left: int, found: Matches) -> None:
    count = weight = 0.0
    for k in range(min(left, SEGMENT_TOKENS)):
        new = True
        for before in range(k):
            new &= text.hashes[start + before] != text.hashes[start + k]
        count, weight = count + new, weight + new * index.weights[found.words[start + k]]
        found.sizes[start, k, JACCARD], found.sizes[start, k, TF_IDF] = count, weight


@step
def _credit(
    index: Index, slot: int, first: int, last: int, count: int, weight: float, left: Ints, skip: bool, found: Matches
) -> None:
    """Offer a subset's smallest entries to each segment that holds its tokens, from `first` to `last`."""
    for start in range(max(last + 1 - SEGMENT_TOKENS, 0), first + 1):
        for k in range(last - start, min(left[start], SEGMENT_TOKENS)):
            for measure in range(2):
                entry = index.smallest[slot, measure, 0]
                if skip and entry == found.exact[start, k]:
                    entry = index.smallest[slot, measure, 1]
                ours, theirs = found.sizes[start, k, measure], index.sizes[entry, measure]
                if entry:
                    score = count / (ours + theirs - count) if measure == JACCARD else weight / math.sqrt(ours * theirs)
                    if score > found.similarity[start, k, measure]:
                        found.similarity[start, k, measure] = score
                        if measure == TF_IDF:
                            found.near[start, k, 0] = entry


@kernel
def _match(index: Index, text: Text, left: Ints, without_own: bool, found: Matches, subsets: Keys) -> None:
    """`subsets` is room for the key of each that starts at one token, and a bit for each of its tokens."""
    for token in range(len(left)):
        found.words[token] = find(index.words, text.hashes[token])
    for token in range(len(left)):
        _match_characters(index, text, token, left[token], without_own, found)
        _measure_segments(index, text, token, left[token], found)
    for first in range(len(left)):
        known = 1
        subsets[0, 0] = subsets[0, 1] = 0
        for k in range(min(left[first], SEGMENT_TOKENS) if found.words[first] else 0):
            for smaller in range(min(k, 1), known if found.words[first + k] else 0):
                key, bits = subsets[smaller, 0] ^ text.hashes[first + k], subsets[smaller, 1] | 1 << k
                count, weight, repeats = 0, 0.0, 0
                for j in range(k + 1):
                    if bits >> j & 1:
                        count, weight = count + 1, weight + index.weights[found.words[first + j]]
                        repeats += found.words[first + j] == found.words[first + k]
                slot = find(index.subsets, key) if repeats == 1 else ABSENT
                if slot != ABSENT:
                    subsets[known, 0], subsets[known, 1] = key, bits
                    known += 1
                    _credit(index, slot, first, first + k, count, weight, left, without_own, found)


def match(index: Index, text: Text, left: Ints, without_own: bool) -> Matches:
    """`left[token]` counts the tokens from it to its row's end. `without_own`, no segment is near the entry it is."""
    segments = (len(left), SEGMENT_TOKENS)
    found = Matches(
        words=np.empty(len(left), np.int64),
        longest=np.zeros(len(left), np.int64),
        exact=np.zeros(segments, np.int32),
        similarity=np.zeros((*segments, 3), np.float32),
        near=np.zeros((*segments, 2), np.int32),
        sizes=np.empty((*segments, 2), np.float32),
    )
    _match(index, text, left, without_own, found, np.empty((1 << SEGMENT_TOKENS, 2), np.int64))
    return found
