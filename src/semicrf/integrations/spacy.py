"""The spaCy pipeline component `semicrf`, which spaCy finds through an entry point.

spaCy imports this module in every program, so it imports the models only when a pipeline has the component.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from semicrf.constraints import Characters, Constraint, Forbid, Force, NoBoundary
from semicrf.errors import InputError, require_extra
from semicrf.spans import OUTSIDE, Sentence

require_extra("spacy", "semicrf.integrations.spacy")

from spacy.language import Language  # noqa: E402
from spacy.tokens import Span  # noqa: E402
from spacy.util import minibatch  # noqa: E402

if TYPE_CHECKING:
    from semicrf.tagging import Tagger


class Component:
    """Adds the tagger's spans to `doc.ents`, each with `span._.probability`.

    The tagger splits the text as it was trained to. Its spans keep to the document's tokens, and around its entities.
    """

    def __init__(self, model: str) -> None:
        self._model = model
        self._tagger: Tagger | None = None
        if not Span.has_extension("probability"):
            Span.set_extension("probability", default=None)

    @property
    def tagger(self) -> "Tagger":
        """Opened on first use, since a saved pipeline has its own copy and the folder in its config may be gone."""
        from semicrf.api import load

        self._tagger = self._tagger or load(self._model)
        return self._tagger

    def _constraints(self, doc: Any, sentence: Sentence) -> list[Constraint]:
        offsets, labels = sentence.offsets, self.tagger.model.labels
        edges = {edge for token in doc for edge in (token.idx, token.idx + len(token))}
        rules: list[Constraint] = [
            NoBoundary(token)
            for token in range(1, len(offsets))
            if offsets[token - 1][1] == offsets[token][0] not in edges
        ]
        starts, ends = ({offset[side] for offset in offsets} for side in (0, 1))
        for entity in doc.ents:
            where = Characters(entity.start_char, entity.end_char)
            if entity.label_ in labels and where.start in starts and where.end in ends:
                rules.append(Force(where, entity.label_))
            elif OUTSIDE in labels:
                rules += [Forbid(where, label) for label in self.tagger.labels]
        return rules

    def _finish(self, doc: Any, sentence: Sentence) -> Any:
        if doc.ents or any(doc.char_span(span.start_char, span.end_char) is None for span in sentence.spans):
            with suppress(InputError):  # if the model cannot give such an entity, its spans only give way to it
                sentence = self.tagger.tag(sentence, constraints=self._constraints(doc, sentence))
        entities = list(doc.ents)
        taken = {token.i for entity in entities for token in entity}
        for span in sentence.spans:
            found = doc.char_span(span.start_char, span.end_char, span.label, alignment_mode="expand")
            for free in _free_runs(found, taken):
                entities.append(entity := Span(doc, *free, span.label))
                entity._.probability = span.probability
                taken.update(range(*free))
        doc.ents = entities
        return doc

    def pipe(self, docs: Iterable[Any], batch_size: int = 1000) -> Iterator[Any]:
        for some in minibatch(docs, batch_size):
            yield from map(self._finish, some, self.tagger.tag_many(doc.text for doc in some))

    def __call__(self, doc: Any) -> Any:
        return self._finish(doc, self.tagger.tag(doc.text))

    def to_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> None:
        self.tagger.save(path)

    def from_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> Self:
        self._model, self._tagger = str(path), None
        _ = self.tagger
        return self


def _free_runs(span: Any, taken: set[int]) -> Iterator[tuple[int, int]]:
    for is_taken, run in groupby(range(span.start, span.end), taken.__contains__):
        if not is_taken:
            yield (tokens := list(run))[0], tokens[-1] + 1


def make_component(nlp: Any, name: str, model: str) -> Component:
    return Component(model)


Language.factory("semicrf", assigns=["doc.ents", "token.ent_iob", "token.ent_type"], func=make_component)
