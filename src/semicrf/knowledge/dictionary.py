"""A list of phrases, and the clues that it gives."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from semicrf.errors import InputError
from semicrf.formats.lines import numbered_lines
from semicrf.knowledge.clues import SEGMENT_TOKENS, BatchClues, Clues
from semicrf.knowledge.index import JARO_WINKLER, TF_IDF, Index, Matches, Text, folded, index_of, match, text_of
from semicrf.lattice.arrays import ROLES, Floats, Ints
from semicrf.lattice.masks import roles_in
from semicrf.text import Splitter, composed

Entries = Iterable[str] | str | os.PathLike[str]

_LONGEST_ENTRY, _LONGEST_ACRONYM = 2000, 5
_MEASURES = {"Jaccard": (0.3, 0.5, 0.65, 0.9), "TF-IDF": (0.4, 0.6, 0.75, 0.9), "Jaro-Winkler": (0.85, 0.9, 0.94, 0.98)}
_EDGES = np.array(list(_MEASURES.values()), np.float32)
_BANDS = [
    f"{measure} {low} to {high}"
    for measure, edges in _MEASURES.items()
    for low, high in zip(edges, (*edges[1:], 1), strict=True)
]
_COUNTS = (1, 2, 5)


class Phrases:
    """Rows of tokens, ready to be looked up. `left[token]` counts the tokens from it to the end of its row."""

    def __init__(self, tokens: Sequence[str], left: Ints) -> None:
        self.joined, self.text = text_of(list(map(folded, tokens)))
        self.tokens, self.left = tokens, left

    def as_written(self, starts: Ints, sizes: Ints) -> Iterator[str]:
        return (
            "".join(self.tokens[start : start + n]) for start, n in zip(starts.tolist(), sizes.tolist(), strict=True)
        )


class _Indexed(NamedTuple):
    """Here, entries that differ only in their spaces and letter case are one."""

    lookup: Index
    characters: NDArray[Any]  # [entry]: it as a folded string
    acronyms: NDArray[np.bool_]  # [entry]
    written: set[str]  # the entries without their spaces
    uses: Ints  # [word, role]: the band of how many entries have the word in that role


class Dictionary:
    """Its `entries` are tokens joined by spaces. They match in any letter case, but for short ones in capitals."""

    def __init__(self, entries: Iterable[str] = ()) -> None:
        self.entries = list(dict.fromkeys(filter(None, entries)))

    @classmethod
    def of(cls, phrases: Iterable[Iterable[str]]) -> Self:
        return cls(" ".join(composed(part) for token in tokens for part in token.split()) for tokens in phrases)

    @classmethod
    def read(cls, given: Entries, splitter: Splitter) -> Self:
        """From strings, or from a file that has one on each line."""
        is_file = isinstance(given, str | os.PathLike)
        name = os.fspath(given) if isinstance(given, str | os.PathLike) else "entries"
        lines = list(numbered_lines(name) if is_file else enumerate(given, 1))  # type: ignore[arg-type]
        for number, line in lines:
            if not isinstance(line, str) or len(line) > _LONGEST_ENTRY:
                raise InputError(f"{name}:{number}: expected an entry of up to {_LONGEST_ENTRY:,} characters.")
            if "\t" in line.strip():
                raise InputError(f"{name}:{number}: this line has columns. A dictionary has one entry on each line.")
        dictionary = cls.of(splitter.split(line)[0] for _, line in lines)
        if is_file and not dictionary.entries:
            raise InputError(f"{name}: the dictionary has no entry.")
        return dictionary

    def __reduce__(self) -> tuple[Any, ...]:
        return Dictionary, (self.entries,)

    def __add__(self, other: "Dictionary") -> "Dictionary":
        return Dictionary([*self.entries, *other.entries])

    @cached_property
    def _indexed(self) -> _Indexed:
        written = [entry.replace(" ", "") for entry in self.entries]
        forms = [list(map(folded, entry.split(" "))) for entry in self.entries]
        keys = list(map("".join, forms))
        phrases = dict(zip(keys, forms, strict=True))
        plain = {
            key for key, own in zip(keys, written, strict=True) if len(own) > _LONGEST_ACRONYM or not own.isupper()
        }
        lengths = np.fromiter(map(len, phrases.values()), np.int64, len(phrases))
        index, words = index_of(text_of(list(chain.from_iterable(phrases.values())))[1], lengths)
        uses = np.bincount(words * len(ROLES) + roles_in(lengths)[1], minlength=len(index.weights) * len(ROLES))
        bands = np.searchsorted(_COUNTS, uses.reshape(-1, len(ROLES)), "right").astype(np.int8)
        acronyms = np.array([False, *(key not in plain for key in phrases)])
        return _Indexed(index, np.array(["", *phrases], object), acronyms, set(written), bands)

    def matches(self, phrases: Phrases, *, without_own: bool = False) -> Matches:
        found = match(self._indexed.lookup, phrases.text, phrases.left, without_own)
        tokens = np.flatnonzero(self._indexed.acronyms[found.exact[:, 0]])
        unlike = [token for token in tokens.tolist() if not phrases.tokens[token].isupper()]
        found.exact[unlike, 0] = found.similarity[unlike, 0] = found.near[unlike, 0] = found.words[unlike] = 0
        found.longest[unlike] *= found.longest[unlike] > 1
        for candidates in np.moveaxis(found.near, 2, 0):
            self._compare_characters(phrases.joined, phrases.text, candidates, found)
        return found

    def _compare_characters(self, joined: str, text: Text, candidates: Ints, found: Matches) -> None:
        from rapidfuzz.distance import JaroWinkler
        from rapidfuzz.process import cpdist

        promising = (found.similarity[..., TF_IDF] >= _EDGES[TF_IDF, 1]) | (found.near[..., 1] > 0)
        starts, lasts = np.nonzero((candidates > 0) & promising)
        lefts, rights = text.edges[starts].tolist(), text.edges[starts + lasts + 1].tolist()
        ours = [joined[left:right] for left, right in zip(lefts, rights, strict=True)]
        scores = cpdist(
            ours, self._indexed.characters[candidates[starts, lasts]].tolist(), scorer=JaroWinkler.similarity
        )
        best: Floats = found.similarity[..., JARO_WINKLER]
        best[starts, lasts] = np.maximum(best[starts, lasts], scores.ravel())

    def clues(self, phrases: Phrases, name: str, *, without_own: bool = False) -> BatchClues:
        """`without_own`, there are only similarities, to entries other than the segment's own string."""
        found = self.matches(phrases, without_own=without_own)
        cells, measures = np.nonzero(found.similarity.reshape(-1, len(_EDGES)) >= _EDGES[:, 0])
        scores = found.similarity.reshape(-1, len(_EDGES))[cells, measures]
        bands = measures * _EDGES.shape[1] + sum(scores >= edge[measures] for edge in _EDGES.T[1:])
        of_segments = [Clues.flags([f"{name}: {band}" for band in _BANDS], cells, bands)]
        close = bands % _EDGES.shape[1] >= 2
        firsts, lasts = np.divmod(cells[close], SEGMENT_TOKENS)
        of_tokens = [
            Clues.flags(
                [f"{name}: {end} a segment with {band}" for band in _BANDS],
                *np.divmod(np.unique(tokens * len(_BANDS) + bands[close]), len(_BANDS)),
            )
            for end, tokens in (("starts", firsts), ("ends", firsts + lasts))
        ]
        if not without_own:
            cells = np.flatnonzero(found.exact)
            sizes = [f"{name}: an entry of {size} tokens" for size in ("1", "2", "3+")]
            of_segments.append(Clues.flags(sizes, cells, np.minimum(cells % SEGMENT_TOKENS, 2)))
            tokens, roles, _, starts = longest_matches(found)
            lengths = found.longest[starts]
            cased = np.fromiter(map(self._indexed.written.__contains__, phrases.as_written(starts, lengths)), bool)
            names = [f"{name}: {role} of a match{case}" for case in ("", " in the same case") for role in ROLES]
            same = cased.repeat(lengths)
            of_tokens.append(
                Clues.flags(names, np.append(tokens, tokens[same]), np.append(roles, roles[same] + len(ROLES)))
            )
            short = lengths <= SEGMENT_TOKENS
            names = [f"{name}: the longest match{case}" for case in (" in another case", " in the same case")]
            of_segments.append(Clues.flags(names, (starts * SEGMENT_TOKENS + lengths - 1)[short], 1 * cased[short]))
            uses = self._indexed.uses[found.words]
            tokens, roles = np.nonzero(uses)
            names = [f"{name}: the word is {role} in {count}+ entries" for role in ROLES for count in _COUNTS]
            of_tokens.append(Clues.flags(names, tokens, roles * len(_COUNTS) + uses[tokens, roles] - 1))
        return BatchClues(Clues.joined(of_tokens), Clues.joined(of_segments))


def longest_matches(found: Matches) -> tuple[Ints, Ints, Ints, Ints]:
    """Of the exact matches that lie within no other: each token, its role, and its match's length; and their starts."""
    starts = np.flatnonzero(found.longest)
    ends = starts + found.longest[starts]
    starts = starts[ends > np.maximum.accumulate(np.append(0, ends))[:-1]]
    sizes = found.longest[starts]
    within, roles = roles_in(sizes)
    return starts.repeat(sizes) + within, roles, sizes.repeat(sizes), starts
