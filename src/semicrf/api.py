"""`train` and `load`: pick the model, and import it only then."""

import os
from collections.abc import Callable, Iterable
from importlib import import_module
from types import ModuleType

from semicrf.errors import InputError, ModelError, SemiCRFError, require_torch
from semicrf.formats.columns import read_corpus
from semicrf.formats.vectors import read_vectors
from semicrf.spans import Sentence
from semicrf.storage import Saved, read_model
from semicrf.tagging import Tagger
from semicrf.tagging.corpus import prepare
from semicrf.tagging.decoding import Decoding
from semicrf.tagging.options import Options, Progress
from semicrf.text import Splitter
from semicrf.threads import thread_count

Labelled = Iterable[Sentence] | str | os.PathLike[str]

# Each model's package. Its `training` module has `train`, and its `model` module has `restore`.
MODELS = {"linear": "linear", "cnn-blstm-hscrf": "neural"}


def _module(model: str, name: str) -> ModuleType:
    if MODELS[model] == "neural":
        require_torch(f"The model {model}")
    return import_module(f"semicrf.{MODELS[model]}.{name}")


def _sentences(data: Labelled) -> list[Sentence]:
    return read_corpus(data) if isinstance(data, str | os.PathLike) else list(data)


def train(
    train: Labelled,
    dev: Labelled | None = None,
    model: str = "linear",
    seed: int = 0,
    *,
    vectors: str | os.PathLike[str] | None = None,
    epochs: int | None = None,
    threads: int | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Tagger:
    """Train a tagger.

    Args:
        train: Labelled sentences, or a file of them.
        dev: More of them, which choose the epoch to keep, the trade of precision for recall, and the temperature.
        model: `"linear"` or `"cnn-blstm-hscrf"`.
        seed: The same seed and data give the same model.
        vectors: A file of word vectors. The model keeps its own copy.
        epochs: How many passes to make, in place of the model's own choice.
        threads: By default, one for each core.
        progress: Called with a `Progress` as training goes.
    """
    if model not in MODELS:
        raise InputError(f"There is no model {model!r}. The models are {', '.join(MODELS)}.")
    if seed < 0 or (epochs is not None and epochs < 1):
        raise InputError("The seed must be 0 or more, and the number of epochs 1 or more.")
    training = _module(model, "training")
    options = Options(seed, epochs, thread_count(threads), progress or (lambda _: None))
    sentences = _sentences(train)
    corpus = prepare(sentences)
    held_out = None if dev is None else prepare(_sentences(dev), corpus.labels)
    given = None if vectors is None else read_vectors(vectors)
    trained, decoding = training.train(corpus, held_out, given, options)
    return Tagger(trained, Splitter.learn([sentence.tokens for sentence in sentences]), decoding)


def load(path: str | os.PathLike[str]) -> Tagger:
    """Open a model folder. No code in it is run."""
    settings, arrays = read_model(path)
    try:
        if settings["model"] not in MODELS:
            raise ModelError(f"{os.fspath(path)}: this semicrf has no model {settings['model']!r}. Upgrade semicrf.")
        model = _module(settings["model"], "model").restore(settings["labels"], Saved(settings["settings"], arrays))
        return Tagger(model, Splitter(**settings["splitter"]), Decoding(**settings["decoding"]))
    except SemiCRFError:
        raise
    except (LookupError, TypeError, ValueError) as error:
        raise ModelError(
            f"{os.fspath(path)}: the model is damaged: its settings do not fit its weights ({error})."
        ) from None
