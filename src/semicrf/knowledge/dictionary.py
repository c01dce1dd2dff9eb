"""A list of phrases, and the clues that it gives."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from semicrf.errors import InputError
from semicrf.formats.lines import numbered_lines
from semicrf.knowledge.clues import BatchClues
from semicrf.knowledge.index import Index, Matches, folded, index_of, match, text_of
from semicrf.knowledge.matches import COUNTS, clues_from, longest_matches, pairs_to_compare
from semicrf.lattice.arrays import ROLES, Floats, Ints
from semicrf.lattice.masks import roles_in
from semicrf.text import Splitter, composed

Entries = Iterable[str] | str | os.PathLike[str]

_LONGEST_ENTRY, _LONGEST_ACRONYM = 2000, 5


@cache
def _jaro_winkler() -> Callable[[list[str], list[str]], Floats]:
    """For pairs of strings. It is imported late, since most models have no dictionary."""
    from rapidfuzz import distance, process

    return partial(process.cpdist, scorer=distance.JaroWinkler.similarity)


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
        bands = np.searchsorted(COUNTS, uses.reshape(-1, len(ROLES)), "right").astype(np.int8)
        acronyms = np.array([False, *(key not in plain for key in phrases)])
        return _Indexed(index, np.array(["", *phrases], object), acronyms, set(written), bands)

    def matches(self, phrases: Phrases, *, without_own: bool = False) -> Matches:
        indexed, capitals = self._indexed, np.fromiter(map(str.isupper, phrases.tokens), bool, len(phrases.tokens))
        found = match(indexed.lookup, phrases.text, phrases.left, without_own)
        pairs = np.empty((found.near.size, 4), np.int64)
        pairs = pairs[: pairs_to_compare(found, indexed.acronyms, capitals, phrases.text.edges, pairs)]
        if len(pairs):
            ours = [phrases.joined[left:right] for left, right in pairs[:, 2:].tolist()]
            scores = _jaro_winkler()(ours, indexed.characters[pairs[:, 1]].tolist())
            np.maximum.at(found.similarity.reshape(-1), pairs[:, 0], scores.ravel())
        return found

    def clues(self, phrases: Phrases, name: str, *, without_own: bool = False) -> BatchClues:
        """`without_own`, there are only similarities, to entries other than the segment's own string."""
        found = self.matches(phrases, without_own=without_own)
        starts, sizes = longest_matches(found)
        cased = np.fromiter(
            map(self._indexed.written.__contains__, phrases.as_written(starts, sizes)), bool, len(starts)
        )
        return clues_from(found, starts, cased, self._indexed.uses, name, without_own)
