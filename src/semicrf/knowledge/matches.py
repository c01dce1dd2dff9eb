"""Turns what a dictionary's index has found into clues."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from semicrf.compiled.decorators import kernel, step
from semicrf.compiled.room import Room, kernel_with_room, zeros
from semicrf.knowledge.clues import SEGMENT_TOKENS, BatchClues, Clues
from semicrf.knowledge.index import JARO_WINKLER, TF_IDF, Matches
from semicrf.lattice.arrays import ROLES, Ints
from semicrf.lattice.segments import role_of

Flags = NDArray[np.bool_]

COUNTS = (1, 2, 5)  # of the entries that have a word in some role
_MEASURES = {"Jaccard": (0.3, 0.5, 0.65, 0.9), "TF-IDF": (0.4, 0.6, 0.75, 0.9), "Jaro-Winkler": (0.85, 0.9, 0.94, 0.98)}
_EDGES = np.array(list(_MEASURES.values()), np.float32)
_BANDS, _CLOSE = _EDGES.size, 2  # a segment in this band of a measure, or a higher, also marks its ends
# Where each kind of clue starts among the names.
_ROLE, _USE = 2 * _BANDS, 2 * _BANDS + 2 * len(ROLES)
_ENTRY, _LONGEST = _BANDS, _BANDS + 3


@lru_cache(maxsize=256)
def _names(name: str, without_own: bool) -> tuple[list[str], list[str]]:
    """For tokens, and for segments."""
    bands = [
        f"{measure} {low} to {high}"
        for measure, edges in _MEASURES.items()
        for low, high in zip(edges, (*edges[1:], 1), strict=True)
    ]
    tokens, segments = [f"{end} a segment with {band}" for end in ("starts", "ends") for band in bands], bands
    if not without_own:
        tokens += [f"{role} of a match{case}" for case in ("", " in the same case") for role in ROLES]
        tokens += [f"the word is {role} in {count}+ entries" for role in ROLES for count in COUNTS]
        segments += [f"an entry of {size} tokens" for size in ("1", "2", "3+")]
        segments += [f"the longest match in {case} case" for case in ("another", "the same")]
    return [f"{name}: {own}" for own in tokens], [f"{name}: {own}" for own in segments]


@kernel
def pairs_to_compare(found: Matches, acronyms: Flags, capitals: Flags, edges: Ints, pairs: Ints) -> int:
    """Forget the acronyms that are not in `capitals`, and count the segments and entries that are worth Jaro-Winkler.

    Each of the `pairs` is a cell of `similarity`, an entry, and the segment's first and last edge.
    """
    count = 0
    for token in range(len(capitals)):
        if acronyms[found.exact[token, 0]] and not capitals[token]:
            found.exact[token, 0] = found.words[token] = found.near[token, 0, 0] = found.near[token, 0, 1] = 0
            found.longest[token] *= found.longest[token] > 1
            for measure in range(len(_EDGES)):
                found.similarity[token, 0, measure] = 0
        for k in range(SEGMENT_TOKENS):
            near = found.near[token, k]
            for entry in near:
                if entry and (near[1] or found.similarity[token, k, TF_IDF] >= _EDGES[TF_IDF, 1]):
                    pairs[count, 0] = (token * SEGMENT_TOKENS + k) * len(_EDGES) + JARO_WINKLER
                    pairs[count, 1], pairs[count, 2], pairs[count, 3] = entry, edges[token], edges[token + k + 1]
                    count += 1
    return count


@kernel
def _outermost(longest: Ints, starts: Ints) -> int:
    count = reached = 0
    for start in range(len(longest)):
        if longest[start] and start + longest[start] > reached:
            starts[count], count, reached = start, count + 1, start + longest[start]
    return count


def longest_matches(found: Matches) -> tuple[Ints, Ints]:
    """The starts and the lengths of the exact matches that lie within no other."""
    starts = np.empty_like(found.longest)
    starts = starts[: _outermost(found.longest, starts)]
    return starts, found.longest[starts]


@step
def _note(clues: Ints, count: int, cell: int, name: int) -> int:
    if count < clues.shape[1]:
        clues[0, count], clues[1, count] = cell, name
    return count + 1


@kernel_with_room
def _list_clues(
    room: Room, found: Matches, starts: Ints, cased: Flags, uses: Ints, without_own: bool, tokens: Ints, segments: Ints
) -> tuple[int, int]:
    """Write the cell and the name of each clue while there is space, and return how many there are at each level."""
    n = len(found.words)
    marked, of_tokens, of_segments = zeros(room, (n,), np.int64), 0, 0
    for cell in range(n * SEGMENT_TOKENS):
        token, k = divmod(cell, SEGMENT_TOKENS)
        for measure in range(len(_EDGES)):
            band = -1
            for edge in _EDGES[measure]:
                band += found.similarity[token, k, measure] >= edge
            name = measure * _EDGES.shape[1] + band
            of_segments = _note(segments, of_segments, cell, name) if band >= 0 else of_segments
            if band >= _CLOSE:
                marked[token] |= 1 << name
                marked[token + k] |= 1 << _BANDS + name
        if found.exact[token, k] and not without_own:
            of_segments = _note(segments, of_segments, cell, _ENTRY + min(k, 2))
    for token in range(n):
        for name in range(_ROLE if marked[token] else 0):
            of_tokens = _note(tokens, of_tokens, token, name) if marked[token] >> name & 1 else of_tokens
    if without_own:
        return of_tokens, of_segments
    for same in range(2):
        for index, start in enumerate(starts):
            end = start + found.longest[start]
            for token in range(start, end if cased[index] or not same else 0):
                of_tokens = _note(tokens, of_tokens, token, _ROLE + same * len(ROLES) + role_of(token, start, end))
            if same and end - start <= SEGMENT_TOKENS:
                cell = start * SEGMENT_TOKENS + end - start - 1
                of_segments = _note(segments, of_segments, cell, _LONGEST + cased[index])
    for token in range(n):
        for role in range(len(ROLES)):
            band = uses[found.words[token], role]
            of_tokens = _note(tokens, of_tokens, token, _USE + role * len(COUNTS) + band - 1) if band else of_tokens
    return of_tokens, of_segments


def clues_from(
    found: Matches, starts: Ints, cased: Flags, uses: Ints, name: str, without_own: bool, most: int = 0
) -> BatchClues:
    """`cased` says if the match from each of `starts` is in its entry's case. At first there is space for `most`."""
    most = most or 8 * len(found.words)
    tokens, segments = np.empty((2, most), np.int64), np.empty((2, most), np.int64)
    a, b = _list_clues(found, starts, cased, uses, without_own, tokens, segments)
    if max(a, b) > most:
        return clues_from(found, starts, cased, uses, name, without_own, max(a, b))
    names = _names(name, without_own)
    return BatchClues(
        Clues.flags(names[0], tokens[0, :a], tokens[1, :a]), Clues.flags(names[1], segments[0, :b], segments[1, :b])
    )
