"""Gives sentences the spans that their tags stand for."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby, pairwise

from semicrf.errors import InputError
from semicrf.findings import Finding, quoted
from semicrf.formats.options import ReadOptions
from semicrf.schemes import PREFIXES, UNKNOWN, UNNAMED, Scheme, Tag, bare_tag, ill_formed, split_tag, to_spans
from semicrf.spans import OUTSIDE, Sentence, Source, Stretch

ILL_FORMED = "ill-formed tags, read as conlleval reads them"
FILLERS = ("", "_", "-")  # stand for O in a column that has no O
NO_LABEL = {OUTSIDE, OUTSIDE.lower(), UNKNOWN, *FILLERS}


def are_span_tags(column: Iterable[str], values: set[str] | None = None) -> bool:
    """Whether most of the column, other than O, is tags with a prefix. `values` is its set, if that is at hand."""
    tags = {value: split_tag(value) for value in (values or set(column)) - NO_LABEL}
    if not any(tag and (tag[1] != UNNAMED or tag[0] in "BI") for tag in tags.values()):
        return False
    return all(tags.values()) or sum(1 if tags[value] else -1 for value in column if value in tags) > 0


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


def _share_out(spans: Iterable[tuple[int, int, str]], sentences: Sequence[Sentence], firsts: Sequence[int]) -> None:
    """Give each sentence its part of spans that are in order and count from the start of the first."""
    remaining = iter(spans)
    start, end, label = next(remaining, none_left := (firsts[-1], 0, ""))
    for sentence, (first, after) in zip(sentences, pairwise(firsts), strict=True):
        own = []
        while start < after:
            own.append((start - first, end - first, label))
            start, end, label = next(remaining, none_left)
        if own:
            sentence.spans = sentence.located(own)


def apply_tags(
    sentences: Sequence[Sentence],
    tags: Sequence[str],
    options: ReadOptions,
    findings: list[Finding],
    unprefixed: Scheme = Scheme.BARE,
) -> None:
    """Set the spans and unknown stretches, from the tags of all the sentences' tokens, end to end."""
    if options.tag_names:
        names = {str(number): name.strip() for number, name in enumerate(options.tag_names.split(","))}
        tags = [names.get(tag, tag) for tag in tags]
    values = set(tags)
    scheme = Scheme(options.scheme) if options.scheme else None if are_span_tags(tags, values) else unprefixed
    has_outside = OUTSIDE in values or OUTSIDE.lower() in values
    meanings = {value: tag for value in values if (tag := _meaning(value, scheme, has_outside))}
    firsts = [0, *accumulate(len(sentence.tokens) for sentence in sentences)]
    breaks = set(firsts)

    def place(position: int) -> Source:
        index = bisect_right(firsts, position) - 1
        return (sentences[index].source or Source("", 0)).of_token(position - firsts[index])

    if len(meanings) < len(values):
        position = next(at for at, tag in enumerate(tags) if tag not in meanings)
        expected = (
            f"Expected one of the scheme {scheme}, or ? if it is unknown."
            if scheme
            else "The others are O, or a prefix and a label, such as B-PER. If none has a prefix, use --scheme bare."
        )
        fault = f"{quoted(tags[position])} is not a tag" if tags[position] else "the tag is missing"
        raise InputError(f"{place(position)}: {fault}. {expected}")
    parsed = list(map(meanings.__getitem__, tags))
    spans = to_spans(parsed, breaks)
    _share_out(spans, sentences, firsts)
    for sentence, first in zip(sentences, firsts, strict=False) if UNKNOWN in values else ():
        sentence.unknown = _unknown(tags[first : first + len(sentence)])
    for position in ill_formed(parsed, breaks, spans, scheme) if scheme is None or scheme in PREFIXES else ():
        before = "the start" if position in breaks else tags[position - 1]
        after = "the end" if position + 1 in breaks else tags[position + 1]
        if UNKNOWN not in (before, after):
            detail = f"{tags[position]:.80} is ill-formed between {before:.80} and {after:.80}."
            findings.append(Finding(ILL_FORMED, place(position), detail))
