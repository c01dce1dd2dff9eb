"""Splits words into a tokenizer's subwords, and documents into windows that an encoder can read."""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
from tokenizers import Tokenizer

from semicrf.encoding.rows import ROWS_AT_ONCE, TOKENS_AT_ONCE, Inputs, group_by_length, positions_of, real_positions
from semicrf.encoding.vocabulary import case_of
from semicrf.knowledge.columns import distinct
from semicrf.lattice.arrays import Ints
from semicrf.storage import Saved, pack_strings, unpack_strings
from semicrf.tagging.batch import Batch
from semicrf.text import composed

_MOST_PIECES, _MOST_CHARACTERS = 16, 200  # the encoder reads this much of the start of a word


class Subwords:
    """`window` is how many subwords the encoder takes, special ones included. `unknown` stands in for no subword."""

    def __init__(self, tokenizer: Tokenizer, window: int, unknown: int, config: dict[str, Any]) -> None:
        self.tokenizer, self.window, self.unknown, self.config = tokenizer, window, unknown, config
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is text
        sample = tokenizer.encode("a")
        own = [place for place, sequence in enumerate(sample.sequence_ids) if sequence is not None]
        self.before, self.after = sample.ids[: own[0]], sample.ids[own[-1] + 1 :]
        self.room = window - len(self.before) - len(self.after)
        self.margin = self.room // 8  # the least context that a word has on each side, if its document goes on
        if self.room < 1:
            raise ValueError(f"a window of {window} has no room for a word")

    @classmethod
    def restore(cls, saved: Saved) -> Self:
        tokenizer, settings = unpack_strings(saved.arrays["tokenizer"])[0], saved.settings["transformer"]
        return cls(Tokenizer.from_str(tokenizer), settings["window"], settings["unknown"], settings["config"])

    def saved(self) -> Saved:
        settings = {"config": self.config, "window": self.window, "unknown": self.unknown}
        return Saved({"transformer": settings}, {"tokenizer": pack_strings([self.tokenizer.to_str()])})

    def read(self, batch: Batch) -> "NumberedSubwords":
        return NumberedSubwords(self, batch)

    def split(self, words: list[str]) -> list[list[int]]:
        """A word in capitals is read in the form with the fewest pieces, or headlines would fall into letters."""
        words = [word[:_MOST_CHARACTERS] for word in words]
        forms = [[word, word.capitalize(), word.lower()] if word.isupper() else [word] for word in words]
        # The space makes byte-level tokenizers give the form that a word has within a text.
        texts = [f" {form}" for form in chain.from_iterable(forms)]
        found = (encoding.ids for encoding in self.tokenizer.encode_batch(texts, add_special_tokens=False))
        return [min([next(found) for _ in own], key=len)[:_MOST_PIECES] or [self.unknown] for own in forms]


class NumberedSubwords:
    """Lays a batch out as one stream of subwords. A word's state is that of its first."""

    def __init__(self, subwords: Subwords, batch: Batch) -> None:
        self._subwords, self._batch = subwords, batch
        forms, tokens = distinct(batch.tokens)
        forms = list(map(composed, forms))
        pieces = subwords.split(forms)
        widths = np.array(list(map(len, pieces)))[tokens]
        self._pieces = np.fromiter(chain.from_iterable(map(pieces.__getitem__, tokens.tolist())), np.int64)
        self._cases = np.array(list(map(case_of, forms)))[tokens].repeat(widths) + 1  # 0 is for special subwords
        self._edges = np.append(0, widths.cumsum())  # of each token
        self._starts, self._ends = self._edges[batch.firsts], self._edges[batch.firsts + batch.lengths]  # of each row
        self._lowest = self._starts[batch.contexts.searchsorted(batch.contexts, "left")]  # of each row's context
        self._highest = self._ends[batch.contexts.searchsorted(batch.contexts, "right") - 1]

    def groups(self, random: np.random.Generator | None, most_rows: int, most_tokens: int) -> list[Ints]:
        runs = self._runs(np.flatnonzero(self._batch.lengths))
        sizes = np.array([sum(high - low for low, high, _, _ in self._windows(run, alone=False)) for run in runs])
        groups = group_by_length(sizes, random, most_rows, most_tokens)
        return [np.concatenate([runs[index] for index in np.sort(group)]) for group in groups]

    def _runs(self, rows: Ints) -> list[Ints]:
        """Consecutive rows of one context that fit in a window together. A longer row is a run of its own."""
        runs: list[list[int]] = []
        for row in rows.tolist():
            follows = runs and self._ends[runs[-1][-1]] == self._starts[row] > self._lowest[row]
            if follows and self._fits(runs[-1][0], row):
                runs[-1].append(row)
            else:
                runs.append([row])
        return list(map(np.array, runs))

    def _fits(self, first: int, last: int) -> bool:
        margin = self._subwords.margin
        low = max(self._starts[first] - margin, self._lowest[first])
        return bool(min(self._ends[last] + margin, self._highest[last]) - low <= self._subwords.room)

    def _windows(self, run: Ints, *, alone: bool) -> list[tuple[int, int, int, int]]:
        """For each window, the stretch of the stream that it reads, and the stretch within that which it serves."""
        room, margin = self._subwords.room, self._subwords.margin
        start, end = int(self._starts[run[0]]), int(self._ends[run[-1]])
        lowest, highest = (start, end) if alone else (int(self._lowest[run[0]]), int(self._highest[run[0]]))
        whole = min(end + margin, highest) - max(start - margin, lowest) <= room
        count = 1 if whole else -((start - end) // (room - 2 * margin))
        cuts = [start + (end - start) * index // count for index in range(count + 1)]
        return [(max(a - margin, lowest), min(b + margin, highest), a, b) for a, b in pairwise(cuts)]

    def pieces(self) -> Iterator[tuple[Inputs, Ints]]:
        """A very long row goes a few windows at a time."""
        for rows in self.groups(None, ROWS_AT_ONCE, TOKENS_AT_ONCE):
            (*windows, firsts), positions = self.take(rows), real_positions(self._batch, rows)
            firsts, positions, width = firsts[positions >= 0], positions[positions >= 0], windows[0].shape[1]
            for first in range(0, len(windows[0]), step := max(TOKENS_AT_ONCE // width, 1)):
                own = slice(*firsts.searchsorted([first * width, (first + step) * width]))
                yield (*(w[first : first + step] for w in windows), firsts[None, own] - first * width), positions[own]

    def take(self, rows: Ints, *, alone: bool = False) -> Inputs:
        """The rows are in order."""
        runs = rows[:, None] if alone else self._runs(rows)
        windows = [window for run in runs for window in self._windows(run, alone=alone)]
        lows, highs, served, _ = np.array(windows).T
        before, after = self._subwords.before, self._subwords.after
        width = int((highs - lows).max()) + len(before) + len(after)
        pieces, cases, real = np.zeros((3, len(windows), width), np.int64)
        for index, (low, high, _, _) in enumerate(windows):
            end = len(before) + high - low
            pieces[index, : end + len(after)] = [*before, *self._pieces[low:high], *after]
            cases[index, len(before) : end], real[index, : end + len(after)] = self._cases[low:high], 1
        firsts = self._edges[positions_of(self._batch, rows)]
        owners = served.searchsorted(firsts, "right") - 1
        return pieces, cases, real, owners * width + len(before) + firsts - lows[owners]
