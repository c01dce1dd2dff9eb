"""Turns trained weights into the arrays that a `linear` model is saved as."""

from collections.abc import Sequence

import numpy as np

from semicrf.compiled.tables import Keys
from semicrf.lattice.arrays import ROLES, Ints
from semicrf.linear.clues import ClueNumbering
from semicrf.linear.lexicon import Lexicon
from semicrf.linear.scoring import Weights
from semicrf.linear.templates import text_parts
from semicrf.linear.vectors import Vectors
from semicrf.linear.words import Words, strings_of
from semicrf.spans import named_labels
from semicrf.storage import Arrays, Saved, pack_strings

LEVELS = ("token", "segment")
# A feature with no weight this large is left out. That shrinks the model by a third and does not move dev F1.
_SMALLEST_WEIGHT = 0.15


def to_saved(
    labels: list[str],
    templates: Sequence[tuple[str, ...]],
    identities: tuple[Keys, Keys],
    numbers: tuple[Ints, Ints],
    clues: ClueNumbering,
    weights: Weights,
    lexicon: Lexicon,
    words: Words,
    strings: list[str],
    vectors: Vectors | None,
) -> Saved:
    """The model as it is stored, where a string is its place in one list, counted from 1, and not its hash.

    `numbers` has the feature or clue of each row of the weights. Hashes are of the words' spellings, or of `strings`.
    """
    named = len(named_labels(labels))
    arrays: Arrays = {"moves": weights.moves[:, : len(labels)], "lexicon_facts": lexicon.facts[-1]}
    arrays["lexicon_phrases"], textual = lexicon.phrases.copy(), {"lexicon_phrases": lexicon.phrases != 0}
    matrices = (weights.token[:, : len(ROLES) * named], weights.segment[:, :named])
    for at, (level, matrix) in enumerate(zip(LEVELS, matrices, strict=True)):
        sizes, clue = np.abs(matrix).max(axis=1), numbers[at] - clues.firsts[at]
        kept = np.flatnonzero((sizes >= _SMALLEST_WEIGHT) & (clue < 0))
        features = identities[at][numbers[at][kept] - 1]
        arrays[f"{level}_weights"] = matrix[kept].astype(np.float16)
        arrays[f"{level}_templates"] = features[:, 0].astype(np.uint8)
        arrays[f"{level}_values"] = values = features[:, 1:].copy()
        textual[f"{level}_values"] = text_parts(templates[at])[features[:, 0]] & (values != 0)
        if len(kept := np.flatnonzero((sizes >= _SMALLEST_WEIGHT) & (clue >= 0))):
            arrays[f"{level}_clues"] = pack_strings(map(clues.numberings[at].names.__getitem__, clue[kept].tolist()))
            arrays[f"{level}_clue_weights"] = matrix[kept] / clues.scales[at][clue[kept], None]

    hashes, places = np.unique(
        np.concatenate([arrays[name][cells] for name, cells in textual.items()]), return_inverse=True
    )
    for name, cells in textual.items():
        arrays[name][cells], places = places[: cells.sum()] + 1, places[cells.sum() :]
        arrays[name] = arrays[name].astype(np.int32)
    arrays["strings"] = pack_strings(strings_of(hashes, words, strings))
    if vectors is not None:
        arrays["vector_words"], arrays["vectors"] = pack_strings(vectors.words), vectors.values
        arrays["vector_weights"] = weights.dense[:, : vectors.values.shape[1], : len(ROLES) * named]
    return Saved({f"{level}_templates": list(listed) for level, listed in zip(LEVELS, templates, strict=True)}, arrays)


def compacted(saved: Saved, share: float) -> Saved:
    """With that share of the tokens' features, the strongest, at a byte for each weight."""
    weights = saved.arrays["token_weights"].astype(np.float32)
    kept = np.sort(np.argsort(-np.ptp(weights, axis=1), kind="stable")[: round(share * len(weights))])
    step = float(abs(weights).max()) / 127
    arrays = {name: saved.arrays[name][kept] for name in ("token_templates", "token_values")}
    arrays["token_weights"] = np.rint(weights[kept] / step).astype(np.int8)
    return Saved(saved.settings | {"token_step": step}, saved.arrays | arrays)
