"""Which features the `linear` model has, as templates over the attributes of tokens.

A template is up to three attributes. `lower[-1]` is the previous token's, `lower[mention+1]` that of the token
after the word's other mention, and in a segment `lower[0]` is its first token's and `lower[last]` its last's.
A model saves its templates, so these lists can change without harm to older models; an attribute's meaning cannot.
"""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semicrf.lattice.arrays import Ints

# How far a template may look to either side.
REACH = 2
PARTS = 3

# The value of a text attribute is its string's hash, and every value is 0 past the end of a sentence.
TEXT_ATTRIBUTES = ("lower", "shape", "suffix2", "suffix3")
ATTRIBUTES = (
    *TEXT_ATTRIBUTES,
    *("class", "use", "usual", "capitals", "match", "place", "eighth", "sentence", "elsewhere"),
    *("phrase", "length", "pattern", "bias"),
)
LOWER, SHAPE, SUFFIX2, SUFFIX3, CLASS, USE, USUAL, CAPITALS, MATCH, PLACE, EIGHTH, SENTENCE, ELSEWHERE = range(13)
PHRASE, LENGTH, PATTERN, BIAS = range(13, 17)

# The features of a word's spelling, which are found once for each distinct word. They come before the templates.
SPELLINGS = ("word", "lower", "shape", "long_shape", "prefix", "suffix", "trigram")

TOKEN_TEMPLATES = (
    *("bias", "lower[-1]", "lower[1]", "lower[-2]", "lower[2]", "shape[-1]", "shape[1]", "shape[-2]", "shape[2]"),
    *("suffix3[-1]", "suffix3[1]", "lower[-1] lower", "lower lower[1]", "lower[-1] lower[1]"),
    *("lower[-1] shape", "shape lower[1]", "suffix2[-1] lower", "lower suffix2[1]", "shape[-1] shape shape[1]"),
    *("use", "use[-1]", "use[1]", "match", "capitals class place", "sentence class usual", "eighth"),
    # These apply only to a word that its context mentions again.
    *("elsewhere class", "class[mention-1] class[mention] class[mention+1]"),
    *("usual[mention-1] class[mention-1]", "usual[mention+1] class[mention+1]"),
    *("lower[mention-1]", "lower[mention+1]", "lower[mention-2]", "lower[mention+2]"),
)
SEGMENT_TEMPLATES = ("phrase length", "pattern", "lower[-1] lower[last+1]")

_PART = re.compile(r"(\w+)(?:\[(mention|last)?([-+]?\d)?\])?")


class Templates(NamedTuple):
    """Templates for the kernels, which hold attributes as `values[token * len(ATTRIBUTES) + attribute]`."""

    offsets: Ints  # [template, part]: where the value is, from the token's own values or from its anchor's
    anchored: Ints  # [template, part]: 1 if from the mention, or from the segment's last token
    needs: Ints  # [template]: an attribute without which there is no feature


def parts_of(template: str) -> list[tuple[int, bool, int]]:
    """Each part's attribute, whether it is anchored, and its distance."""
    parts = [(ATTRIBUTES.index(name), bool(anchor), int(far or 0)) for name, anchor, far in _PART.findall(template)]
    if not 0 < len(parts) <= PARTS or any(abs(distance) > REACH for _, _, distance in parts):
        raise ValueError(f"not a feature template: {template!r}")
    if "mention" in template and not parts[0][1]:
        raise ValueError(f"a template that reads the mention must start with it: {template!r}")
    return parts + [(BIAS, False, 0)] * (PARTS - len(parts))


def compile_templates(templates: tuple[str, ...]) -> Templates:
    parts = np.array([parts_of(template) for template in templates], np.int64).reshape(-1, PARTS, 3)
    needs = [first if first in (PHRASE, ELSEWHERE) else BIAS for first in parts[:, 0, 0].tolist()]
    return Templates(parts[..., 2] * len(ATTRIBUTES) + parts[..., 0], parts[..., 1].copy(), np.array(needs, np.int64))


def text_parts(templates: tuple[str, ...]) -> NDArray[np.bool_]:
    """[spelling or template, part]: whether the value is a string."""
    spellings = [[True] + [False] * (PARTS - 1)] * len(SPELLINGS)
    return np.array(spellings + [[part[0] < len(TEXT_ATTRIBUTES) for part in parts_of(t)] for t in templates])
