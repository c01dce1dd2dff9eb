"""Gives sentences the spans that their tags stand for."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, groupby

from semicrf.errors import InputError
from semicrf.findings import Finding
from semicrf.formats.options import ReadOptions
from semicrf.schemes import PREFIXES, UNKNOWN, UNNAMED, Scheme, Tag, bare_tag, ill_formed, split_tag, to_spans
from semicrf.spans import OUTSIDE, Sentence, Source, Stretch

ILL_FORMED = "ill-formed tags, read as conlleval reads them"
FILLERS = ("", "_", "-")  # stand for O in a column that has no O
NO_LABEL = {OUTSIDE, OUTSIDE.lower(), UNKNOWN, *FILLERS}


def are_span_tags(counts: dict[str, int]) -> bool:
    """Whether most of these values, other than O, are tags with a prefix."""
    tags = {value: split_tag(value) for value in counts if value not in NO_LABEL}
    if not any(tag and (tag[1] != UNNAMED or tag[0] in "BI") for tag in tags.values()):
        return False
    return 2 * sum(counts[value] for value, tag in tags.items() if tag) > sum(counts[value] for value in tags)


def _meaning(value: str, scheme: Scheme | None, has_outside: bool) -> Tag | None:
    if value == UNKNOWN or (value in FILLERS and not has_outside):
        return OUTSIDE, ""
    if scheme in (Scheme.BARE, Scheme.TOKEN):
        prefix, label = bare_tag(value)
        return None if not value else ("S" if label and scheme is Scheme.TOKEN else prefix, label)
    tag = split_tag(value)
    if tag and scheme:
        allowed = PREFIXES[scheme].translate(str.maketrans("LUM", "ESI")) + OUTSIDE + "B" * (scheme is Scheme.IOB1)
        return tag if tag[0] in allowed else None
    return tag


def _unknown(tags: Iterable[str]) -> list[Stretch]:
    stretches, start = [], 0
    for tag, run in groupby(tags):
        end = start + len(list(run))
        if tag == UNKNOWN:
            stretches.append((start, end))
        start = end
    return stretches


def apply_tags(
    sentences: Sequence[Sentence],
    tags: Sequence[Sequence[str]],
    options: ReadOptions,
    findings: list[Finding],
    unprefixed: Scheme = Scheme.BARE,
) -> None:
    """Set the spans and unknown stretches from a tag for each token. The scheme is told from all the tags together."""
    if options.tag_names:
        names = {str(number): name.strip() for number, name in enumerate(options.tag_names.split(","))}
        tags = [[names.get(tag, tag) for tag in row] for row in tags]
    counts = Counter(chain.from_iterable(tags))
    scheme = Scheme(options.scheme) if options.scheme else None if are_span_tags(counts) else unprefixed
    has_outside = OUTSIDE in counts or OUTSIDE.lower() in counts
    meanings = {value: tag for value in counts if (tag := _meaning(value, scheme, has_outside))}

    def place(index: int, token: int) -> Source:
        return (sentences[index].source or Source("", 0)).of_token(token)

    if len(meanings) < len(counts):
        index, token = next((i, at) for i, row in enumerate(tags) for at, tag in enumerate(row) if tag not in meanings)
        expected = (
            f"Expected one of the scheme {scheme}, or ? if it is unknown."
            if scheme
            else "The others are O, or a prefix and a label, such as B-PER. If none has a prefix, use --scheme bare."
        )
        fault = f"{tags[index][token][:80]!r} is not a tag" if tags[index][token] else "the tag is missing"
        raise InputError(f"{place(index, token)}: {fault}. {expected}")
    parsed = [list(map(meanings.__getitem__, row)) for row in tags]
    spans = list(map(to_spans, parsed))
    for sentence, row, found in zip(sentences, tags, spans, strict=True):
        if found:
            sentence.spans = sentence.located(found)
        if UNKNOWN in counts:
            sentence.unknown = _unknown(row)
    for index, token in ill_formed(parsed, spans, scheme) if scheme is None or scheme in PREFIXES else ():
        row = tags[index]
        before = row[token - 1] if token else "the start"
        after = row[token + 1] if token + 1 < len(row) else "the end"
        if UNKNOWN not in (before, after):
            detail = f"{row[token]:.80} is ill-formed between {before:.80} and {after:.80}."
            findings.append(Finding(ILL_FORMED, place(index, token), detail))
