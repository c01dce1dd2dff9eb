"""spaCy's `.spacy` files. Spans are a `Doc`'s entities or, where those cannot hold them, its span group `sc`."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from semicrf.errors import InputError, require_extra
from semicrf.findings import UNANNOTATED, Finding
from semicrf.formats.lines import Name
from semicrf.marking import Mark, mark_up
from semicrf.preparation import overlapping
from semicrf.spans import Sentence, Source

_GROUP = "sc"


def _sentence(doc: Any, source: Source, findings: list[Finding]) -> Sentence:
    spans, words = {*doc.ents, *doc.spans.get(_GROUP, ())}, [token for token in doc if not token.text.isspace()]
    marks = [Mark(((span.start_char, span.end_char),), span.label_) for span in spans]
    offsets = [(token.idx, token.idx + len(token)) for token in words]
    missing = [
        place for token, place in zip(words, offsets, strict=True) if not token.ent_iob and _GROUP not in doc.spans
    ]
    sentence, placed = mark_up(doc.text, offsets, marks, missing)
    if None in placed:
        findings.append(Finding("documents with a span of white space, left out", source, "a span has no token."))
    sentence.source, sentence.raw = source, sentence.text.rstrip() != " ".join(sentence.tokens)
    return sentence


def read_docs(path: Name, findings: list[Finding] | None) -> Iterator[Sentence]:
    """A sentence for each `Doc`, whose number from 1 is its line. Without `findings`, unannotated ones come too."""
    require_extra("spacy", f"{path}: a .spacy file")
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    try:
        docs = list(DocBin().from_bytes(Path(path).read_bytes()).get_docs(Vocab()))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except (LookupError, TypeError, ValueError):
        raise InputError(f"{path}: this is not a whole file of spaCy documents, as DocBin writes them.") from None
    for number, doc in enumerate(docs, 1):
        source = Source(str(path), number)
        if findings is None or not len(doc) or doc.has_annotation("ENT_IOB") or _GROUP in doc.spans:
            yield _sentence(doc, source, [] if findings is None else findings)
        else:
            findings.append(Finding(UNANNOTATED, source, f"the document has no entities set, and no spans {_GROUP!r}."))


def _doc(sentence: Sentence, vocabulary: Any) -> Any:
    from spacy.tokens import Doc

    text, offsets = sentence.text, sentence.offsets
    words: list[str] = []
    spaces: list[bool] = []
    for index, (start, end) in enumerate(pairwise([0, *chain.from_iterable(offsets), len(text)])):
        piece = text[start:end]
        if index % 2 == 0 and words and piece[:1] == " ":  # a gap, whose first space goes with the word before
            spaces[-1], piece = True, piece[1:]
        if piece:
            words.append(piece)
            spaces.append(False)
    doc = Doc(vocabulary, words, spaces)
    spans = [doc.char_span(offsets[start][0], offsets[end - 1][1], label) for start, end, label in sentence.spans]
    if any(overlapping(sentence.spans)):
        doc.spans[_GROUP] = list(filter(None, spans))
    else:
        taken = {token for span in sentence.spans for token in range(span.start, span.end)}
        unknown = (t for stretch in sentence.unknown for t in range(*stretch) if t not in taken)
        doc.set_ents(
            list(filter(None, spans)), missing=list(filter(None, (doc.char_span(*offsets[t]) for t in unknown)))
        )
    return doc


def docs_of(sentences: Sequence[Sentence]) -> bytes:
    require_extra("spacy", "A .spacy file")
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    vocabulary = Vocab()
    return bytes(DocBin(docs=(_doc(sentence, vocabulary) for sentence in sentences)).to_bytes())
