"""A dictionary of the training corpus: how each of its words, and each phrase that it labels, tends to be used.

A training sentence sees the dictionary without its own tenth of the corpus. Otherwise every span would be in it,
and the model would trust it far more than it deserves on new text.
"""

from typing import NamedTuple

import numpy as np

from semicrf.compiled.decorators import kernel, step
from semicrf.compiled.functions import scramble
from semicrf.compiled.tables import ABSENT, Keys, Table, find, table_of
from semicrf.knowledge.clues import SEGMENT_TOKENS
from semicrf.lattice.arrays import Floats, Ints
from semicrf.linear.templates import LOWER
from semicrf.linear.words import CAPITAL, SMALL, Words
from semicrf.tagging.corpus import Corpus

FOLDS = 10

# What is known of an entry. Each is a number that packs a label with the bands below, as `naming` spells out.
WORD_USE, WORD_USUAL, WORD_CAPITALS, PHRASE_USE, PHRASE_USUAL = range(5)
UNSEEN = 1
SHARES, COUNTS, CAPITAL_SHARES = (1e-9, 0.2, 0.5, 0.85), (1, 2, 4, 10), (0.05, 0.5, 0.95)
BANDS = 8
_USUAL_SHARE = 0.3


class Lexicon(NamedTuple):
    phrases: Keys  # [entry - 1, token]: the hashes of its lower-case words, then zeros; a phrase's beginnings are there
    facts: Ints  # [fold, entry, fact]; the last fold leaves nothing out, and entry 0 is anything else
    table: Table


@step
def _extended(key: int, word: int) -> int:
    return scramble(key * 3 ^ word)


@kernel
def _phrase_keys(phrases: Keys, keys: Keys) -> None:
    for entry in range(len(phrases)):
        keys[entry] = 0
        for word in phrases[entry]:
            if word != 0:
                keys[entry] = _extended(keys[entry], word)


def _keys_of(phrases: Keys) -> Keys:
    keys = np.empty(len(phrases), np.int64)
    _phrase_keys(phrases, keys)
    return keys


def lexicon_of(phrases: Keys, facts: Ints) -> Lexicon:
    return Lexicon(phrases, facts, table_of(_keys_of(phrases)))


@kernel
def match(table: Table, of_token: Ints, values: Keys, firsts: Ints, lengths: Ints, entries: Ints) -> None:
    """`entries[token, length - 1]`, which comes in as zeros, gets the entry for any phrase that starts there."""
    for row in range(len(firsts)):
        end = firsts[row] + lengths[row]
        for start in range(firsts[row], end):
            key = 0
            for k in range(min(entries.shape[1], end - start)):
                key = _extended(key, values[of_token[start + k], LOWER])
                entries[start, k] = find(table, key)
                if entries[start, k] == ABSENT:
                    break


def _band(values: Floats | Ints, edges: tuple[float, ...]) -> Ints:
    return np.searchsorted(edges, values, "right")


def _facts(word_labels: Ints, cases: Ints, phrase_labels: Ints) -> Ints:
    """From counts by entry, of each label and then none; or of capitalised and then small."""
    facts = np.empty((len(word_labels), 5), np.int32)
    for use, counts in ((WORD_USE, word_labels), (PHRASE_USE, phrase_labels)):
        label = counts[:, :-1].argmax(axis=1)
        most, uses = counts[np.arange(len(counts)), label], counts.sum(axis=1)
        share = most / np.maximum(uses, 1)
        packed = ((label + 1) * (most > 0) * BANDS + _band(share, SHARES)) * BANDS
        if use == WORD_USE:
            facts[:, WORD_USE] = packed + _band(uses, COUNTS) + UNSEEN
            facts[:, WORD_USUAL] = np.where(uses > 0, np.where(most >= counts[:, -1], label + 3, 2), UNSEEN)
        else:
            facts[:, PHRASE_USE] = (packed + _band(most, COUNTS) + UNSEEN) * (most > 0)
            facts[:, PHRASE_USUAL] = (label + 1) * (share >= _USUAL_SHARE)
    uses = cases.sum(axis=1)
    facts[:, WORD_CAPITALS] = np.where(
        uses > 0, 2 + 2 * _band(cases[:, 0] / np.maximum(uses, 1), CAPITAL_SHARES) + (uses > 2), UNSEEN
    )
    return facts


def _inherit(facts: Ints, old: Ints) -> None:
    """Keep what an earlier lexicon knows of an entry, unless the new corpus has more uses or a label new to it."""
    new = facts[:, : len(old)]
    for use, usual in ((WORD_USE, WORD_USUAL), (PHRASE_USE, PHRASE_USUAL)):
        ours, theirs = np.maximum(new[..., use] - UNSEEN, 0), np.maximum(old[:, use] - UNSEEN, 0)
        kept = (theirs % BANDS > ours % BANDS) & (ours // BANDS**2 <= theirs.max() // BANDS**2)
        new[..., [use, usual]] = np.where(kept[..., None], old[:, [use, usual]], new[..., [use, usual]])
    new[..., WORD_CAPITALS] = np.where(old[:, WORD_CAPITALS] == UNSEEN, new[..., WORD_CAPITALS], old[:, WORD_CAPITALS])


def learn_lexicon(corpus: Corpus, words: Words, folds: Ints, old: Lexicon | None = None) -> Lexicon:
    """`folds` gives each token's tenth of the corpus, in rising order."""
    batch, outside = corpus.batch, len(corpus.named)
    lowers, starts = words.values[words.of_token, LOWER], corpus.span_starts()
    sizes = np.arange(SEGMENT_TOKENS)
    starts = starts[corpus.ends[starts] - starts <= SEGMENT_TOKENS]
    spans, lasts = np.nonzero((corpus.ends[starts] - starts)[:, None] > sizes[1:])
    starts = np.concatenate([words.first_tokens, starts[spans]])
    lasts = np.concatenate([np.zeros_like(words.first_tokens), lasts + 1])
    phrases = lowers.take(starts[:, None] + sizes, mode="clip") * (sizes <= lasts[:, None])
    phrases = phrases if old is None else np.concatenate([old.phrases, phrases])
    phrases = phrases[np.sort(np.unique(_keys_of(phrases), return_index=True)[1])]
    lexicon = lexicon_of(phrases, np.empty((FOLDS + 1, len(phrases) + 1, 5), np.int32))

    entries = np.zeros((len(words.of_token), SEGMENT_TOKENS), np.int32)
    match(lexicon.table, words.of_token, words.values, batch.firsts, batch.lengths, entries)
    cases = words.cases[words.of_token]
    telling = (cases == SMALL) | (cases == CAPITAL)
    opening = batch.firsts[batch.lengths > 0]
    telling[opening] = cases[opening] == SMALL
    known = slice(None) if corpus.partial or not corpus.unknown.any() else ~corpus.unknown
    at, last = np.nonzero(entries if isinstance(known, slice) else entries * known[:, None])
    tallies = (  # of each: the fold, the entry, the category, and how many categories there are
        (folds[known], entries[known, 0], corpus.token_labels[known], outside + 1),
        (folds[telling], entries[telling, 0], cases[telling] == SMALL, 2),
        (
            folds[at],
            entries[at, last],
            np.where(corpus.ends[at] == at + last + 1, corpus.token_labels[at], outside),
            outside + 1,
        ),
    )

    def counts(fold: int | None) -> list[Ints]:
        chosen = [
            slice(*np.searchsorted(tally[0], [fold, fold + 1])) if fold is not None else slice(None)
            for tally in tallies
        ]
        return [
            np.bincount(
                entry[part].astype(np.int64) * size + category[part], minlength=(len(phrases) + 1) * size
            ).reshape(-1, size)
            for (_, entry, category, size), part in zip(tallies, chosen, strict=True)
        ]

    totals = counts(None)
    lexicon.facts[:] = _facts(*totals)
    for fold in range(FOLDS):
        own = counts(fold)
        changed = np.flatnonzero(own[2].any(axis=1) | own[1].any(axis=1))
        lexicon.facts[fold, changed] = _facts(
            *(total[changed] - part[changed] for total, part in zip(totals, own, strict=True))
        )
    if old is not None:
        _inherit(lexicon.facts, old.facts[-1])
    return lexicon
