"""Turns trained weights into the arrays that a `linear` model is saved as."""

import numpy as np

from semicrf.compiled.tables import Keys
from semicrf.lattice.arrays import ROLES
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
    templates: tuple[tuple[str, ...], tuple[str, ...]],
    identities: tuple[Keys, Keys],
    weights: Weights,
    lexicon: Lexicon,
    words: Words,
    vectors: Vectors | None,
) -> Saved:
    """The model as it is stored, where a string is its place in one list, counted from 1, and not its hash."""
    named = len(named_labels(labels))
    arrays: Arrays = {"moves": weights.moves[:, : len(labels)], "lexicon_facts": lexicon.facts[-1]}
    arrays["lexicon_phrases"], textual = lexicon.phrases.copy(), {"lexicon_phrases": lexicon.phrases != 0}
    matrices = (weights.token[1:, : len(ROLES) * named], weights.segment[1:, :named])
    for level, level_templates, features, matrix in zip(LEVELS, templates, identities, matrices, strict=True):
        kept = np.flatnonzero((np.abs(matrix) >= _SMALLEST_WEIGHT).any(axis=1))
        arrays[f"{level}_weights"] = matrix[kept].astype(np.float16)
        arrays[f"{level}_templates"] = features[kept, 0].astype(np.uint8)
        arrays[f"{level}_values"] = values = features[kept, 1:]
        textual[f"{level}_values"] = text_parts(level_templates)[features[kept, 0]] & (values != 0)

    hashes, places = np.unique(
        np.concatenate([arrays[name][cells] for name, cells in textual.items()]), return_inverse=True
    )
    for name, cells in textual.items():
        arrays[name][cells], places = places[: cells.sum()] + 1, places[cells.sum() :]
        arrays[name] = arrays[name].astype(np.int32)
    arrays["strings"] = pack_strings(strings_of(hashes, words))
    if vectors is not None:
        arrays["vector_words"], arrays["vectors"] = pack_strings(vectors.words), vectors.values
        arrays["vector_weights"] = weights.dense[:, : vectors.values.shape[1], : len(ROLES) * named]
    return Saved({f"{level}_templates": list(listed) for level, listed in zip(LEVELS, templates, strict=True)}, arrays)
