"""From characters to lattice parts in one kernel, since on a sentence each call costs more than its work."""

from typing import NamedTuple

import numpy as np

from semicrf.compiled.codes import Codes
from semicrf.compiled.room import Room, empty, kernel_with_room
from semicrf.compiled.tables import Table
from semicrf.lattice.arrays import Floats, Ints
from semicrf.linear.attributes import Attributes, attributes_of
from semicrf.linear.features import Features, Index, apply_templates, new_features, number_spellings
from semicrf.linear.scoring import Weights, score_tokens, score_words
from semicrf.linear.templates import Templates
from semicrf.linear.words import words_of

_TOKENS_AT_ONCE = 256  # so that their features stay in the processor's cache


class Tables(NamedTuple):
    """All that the kernel needs of a model."""

    characters: Codes
    lexicon: Table
    facts: Ints
    templates: tuple[Templates, Templates]
    indices: tuple[Index, Index]
    weights: Weights
    named: int
    labels: int


@kernel_with_room
def read_and_score(
    room: Room,
    tables: Tables,
    codes: Codes,
    edges: Ints,
    firsts: Ints,
    lengths: Ints,
    contexts: Ints,
    token: Floats,
    span: Floats,
) -> None:
    characters, lexicon, facts, templates, indices, weights, named, labels = tables
    words = words_of(room, codes, edges, characters)
    by_word = empty(room, (len(words.bounds), weights.token.shape[1]), np.float32)
    features, no_vectors = new_features(room, words, _TOKENS_AT_ONCE, templates), empty(room, (0, 0), np.float32)
    values, places, left, mentions, phrases = attributes_of(
        room, words, firsts, lengths, contexts, lexicon, facts, lengths[:0]
    )
    number_spellings(words, features.of_words, indices[0], False, 0)
    score_words(weights.token, features, by_word)
    for first in range(0, len(token), _TOKENS_AT_ONCE):
        n = min(_TOKENS_AT_ONCE, len(token) - first)
        found = Attributes(values, places[first:], left[first:], mentions[first:], phrases[first:])
        some = Features(
            words.of_token[first:], words.bounds, features.of_words, features.of_tokens[:n], features.of_segments[:n]
        )
        apply_templates(room, found, templates, indices, some)
        score_tokens(weights, some, no_vectors, by_word, (0, n), named, labels, token[first:], span[first:])
