"""Spells out features for people, from the numbers that a model saves."""

from collections.abc import Iterator
from functools import cache

from semicrf.lattice.arrays import ROLES, Ints
from semicrf.linear.attributes import MENTION_CASES, SENTENCE_CASES
from semicrf.linear.lexicon import BANDS, CAPITAL_SHARES, COUNTS, SHARES, UNSEEN
from semicrf.linear.templates import ATTRIBUTES, SPELLINGS, TEXT_ATTRIBUTES, parts_of
from semicrf.linear.words import CLASSES
from semicrf.spans import OUTSIDE


def _share(band: int, edges: tuple[float, ...]) -> str:
    limits = (0, *edges, 1)
    return f"{limits[band]:.0%} to {limits[band + 1]:.0%}"


def _use(value: int, labels: list[str]) -> str:
    (label, share), count = divmod((value - UNSEEN) // BANDS, BANDS), (value - UNSEEN) % BANDS
    usually = f"{labels[label - 1]} in {_share(share, SHARES)} of uses" if label else "never in a span"
    return f"{usually}, seen {COUNTS[count - 1]}+ times"


def _value(attribute: str, value: int, strings: list[str], labels: list[str]) -> str:
    if value == 0:
        return "none" if attribute == "match" else "edge"
    if attribute in TEXT_ATTRIBUTES:
        return repr(strings[value - 1])
    if value == UNSEEN and attribute in ("use", "usual", "capitals"):
        return "unseen"
    match attribute:
        case "class":
            return CLASSES[value]
        case "use" | "phrase":
            return _use(value, labels)
        case "usual":
            return OUTSIDE if value == 2 else labels[value - 3]
        case "capitals":
            return f"{_share(value // 2 - 1, CAPITAL_SHARES)} of {'3+' if value % 2 else '1 or 2'} uses"
        case "match":
            return (
                f"{ROLES[value // 4 % 4]} of a {labels[value // 16 - 1]} of {('1', '2', '3', '4+')[value % 4]} tokens"
            )
        case "place":
            return ("first", "second", "later")[value - 1]
        case "sentence":
            return SENTENCE_CASES[value]
        case "elsewhere":
            return " and ".join(case for bit, case in enumerate(MENTION_CASES) if value >> bit & 1)
        case "pattern":
            return " | ".join(CLASSES[int(digit, 16)] for digit in f"{value:x}")
    return str(value)


@cache
def _parts(templates: tuple[str, ...]) -> list[list[tuple[str, str]]]:
    """For each spelling and template, the name and the attribute of each part."""
    return [[(name, TEXT_ATTRIBUTES[0])] for name in SPELLINGS] + [
        [(name, ATTRIBUTES[part[0]]) for name, part in zip(t.split(), parts_of(t), strict=False)] for t in templates
    ]


def feature_names(
    templates: tuple[str, ...], kinds: Ints, values: Ints, strings: list[str], labels: list[str]
) -> Iterator[str]:
    """Such as `lower[-1]='to' & shape='Xx'`."""
    parts = _parts(templates)
    for kind, row in zip(kinds.tolist(), values.tolist(), strict=True):
        pairs = zip(parts[kind], row, strict=False)
        yield " & ".join(f"{name}={_value(attribute, value, strings, labels)}" for (name, attribute), value in pairs)
