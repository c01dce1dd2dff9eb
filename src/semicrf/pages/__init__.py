"""Self-contained HTML pages. Their templates escape everything that they are given."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from semicrf.marking import marks_of, runs_of
from semicrf.spans import Sentence


def render(template: str, labels: Sequence[str], **values: Any) -> Iterator[str]:
    """The page in pieces, as `values` are gone through. Each label gets a colour."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    hues = {label: (210 + 137 * index) % 360 for index, label in enumerate(labels)}
    environment.globals.update(hues=hues, marks_of=marks_of, runs_of=runs_of)
    return environment.get_template(template).generate(**values)


def tagged_page(sentences: Iterable[Sentence], labels: Sequence[str]) -> Iterator[str]:
    return render("tagged.html", labels, sentences=sentences)


def tagged_fragment(sentence: Sentence) -> str:
    """To stand within another page."""
    return "".join(render("fragment.html", sorted({span.label for span in sentence.spans}), sentence=sentence))
