"""Tagged sentences as JSON Lines or as columns, one piece of text for each."""

import json
from collections.abc import Iterable, Iterator
from enum import StrEnum

from semicrf.errors import InputError
from semicrf.formats.layout import DOCUMENT_START
from semicrf.schemes import to_bio
from semicrf.spans import OUTSIDE, Sentence


class OutputFormat(StrEnum):
    JSONL = "jsonl"
    CONLL = "conll"


def as_jsonl(sentences: Iterable[Sentence]) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
    for sentence in sentences:
        spans = [
            {
                "start": span.start,
                "end": span.end,
                "label": span.label,
                "text": span.text,
                "start_char": span.start_char,
                "end_char": span.end_char,
                "probability": span.probability,
            }
            for span in sentence.spans
        ]
        line = encode({**sentence.meta, "text": sentence.text, "tokens": sentence.tokens, "spans": spans})
        if not line.isascii():  # JSON allows these three as they are, but many readers of lines end one there
            line = line.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")
        yield line + "\n"


def as_columns(sentences: Iterable[Sentence]) -> Iterator[str]:
    """A token, a tab and a BIO tag on each line."""
    document = None
    for index, sentence in enumerate(sentences, 1):
        tokens = sentence.tokens
        rows = "".join(map("{}\t{}\n".format, tokens, to_bio(sentence.spans, len(tokens))))
        if rows.count("\t") != len(tokens) or rows.count("\n") != len(tokens) or "\r" in rows:
            place = sentence.source or f"Input {index}"
            raise InputError(f"{place}: a token holds a tab or a line break, which columns cannot. Write JSON Lines.")
        heading = "" if sentence.document == document else f"{DOCUMENT_START}\t{OUTSIDE}\n\n"
        document = sentence.document
        yield f"{heading}{rows}\n"


WRITERS = {OutputFormat.JSONL: as_jsonl, OutputFormat.CONLL: as_columns}
