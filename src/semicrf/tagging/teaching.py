"""Brings labelled sentences and what else a person knows together, as corpora to train on."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace

from semicrf.errors import InputError
from semicrf.knowledge.dictionary import Dictionary, Entries
from semicrf.knowledge.sources import Knowledge, phrases_by_label
from semicrf.spans import OUTSIDE, Sentence
from semicrf.tagging.corpus import Corpus, prepare
from semicrf.tagging.tagger import Tagger
from semicrf.text import Splitter

Dictionaries = Mapping[str, Entries] | Iterable[tuple[str, Entries]]

_log = logging.getLogger("semicrf")


def _merged(old: Mapping[str, Dictionary], new: Iterable[tuple[str, Dictionary]]) -> dict[str, Dictionary]:
    merged = dict(old)
    for label, dictionary in new:
        merged[label] = merged[label] + dictionary if label in merged else dictionary
    return merged


def enriched(
    known: Knowledge, sentences: Sequence[Sentence], dictionaries: Dictionaries, splitter: Splitter, *, internal: bool
) -> Knowledge:
    """With the sentences' attributes, these dictionaries and, if asked, the sentences' own spans."""
    pairs = dictionaries.items() if isinstance(dictionaries, Mapping) else dictionaries
    own = phrases_by_label(sentences) if internal or known.internal else {}
    return replace(
        known,
        attributes=list(dict.fromkeys([*known.attributes, *(name for s in sentences for name in s.attributes)])),
        dictionaries=_merged(known.dictionaries, ((label, Dictionary.read(given, splitter)) for label, given in pairs)),
        internal=_merged(known.internal, own.items()),
    )


def labels_to_keep(start: Tagger, sentences: Sequence[Sentence]) -> list[str]:
    """Data that brings new labels and lacks old ones was marked for the new alone, and would unteach those."""
    found = {span.label for sentence in sentences for span in sentence.spans}
    lacking = [label for label in start.labels if label not in found] if found.difference(start.labels) else []
    if lacking:
        _log.warning(f"The new data has no {', '.join(lacking)}, so the model's own such spans there are kept.")
    return lacking


def with_kept_spans(start: Tagger, sentences: list[Sentence], labels: list[str]) -> list[Sentence]:
    """With the spans of those labels that the model finds where there are no others."""
    if not labels:
        return sentences
    filled = list(map(copy, sentences))
    for sentence, tagged in zip(filled, start.tag_many(sentences, probabilities=False), strict=True):
        taken = {token for span in sentence.spans for token in range(span.start, span.end)}
        found = [s for s in tagged.spans if s.label in labels and taken.isdisjoint(range(s.start, s.end))]
        sentence.spans = sorted([*sentence.spans, *found])
    return filled


def corpora(
    train: list[Sentence],
    dev: list[Sentence] | None,
    knowledge: Knowledge,
    inherited: Sequence[str],
    partial: bool,
    share: float | None,
) -> tuple[Corpus, Corpus | None]:
    if share is not None and not (partial and 0 < share < 1):
        raise InputError("The entity share is for partial data, and is between 0 and 1.")
    if partial and share is None and dev is None:
        raise InputError("Partial data needs fully marked dev data, or the share of tokens in spans: --entity-share.")
    corpus = prepare(train, inherited=[*inherited, OUTSIDE] if partial else inherited)
    held_out = None if dev is None else prepare(dev, corpus.labels)
    if partial:
        share, marked = share or (held_out or corpus).entity_share(), (corpus.token_labels < len(corpus.named)).mean()
        if share <= marked:
            _log.warning(f"The training data already has {marked:.1%} of its tokens in spans, against {share:.1%}.")
        corpus = corpus.partly_marked(share)
    elif OUTSIDE not in corpus.labels and 2 * corpus.unknown.sum() > len(corpus.unknown):
        raise InputError("Most labels are unknown and none is O, so all would be taken for spans. Use --partial.")
    corpus.batch.clues = knowledge.training_clues(train, corpus.batch.tokens, corpus.batch.lengths)
    if dev and held_out:
        held_out.batch.clues = knowledge.clues(dev, held_out.batch.tokens, held_out.batch.lengths)
    return corpus, held_out
