"""`train` and `load`: pick the model, and import it only then."""

import os
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from semicrf.errors import InputError, MissingExtraError, ModelError, SemiCRFError
from semicrf.formats import read
from semicrf.formats.vectors import read_vectors
from semicrf.spans import Sentence
from semicrf.storage import Saved, read_model
from semicrf.tagging import Tagger
from semicrf.tagging.corpus import prepare
from semicrf.tagging.decoding import Decoding, choose_bonus, choose_temperature
from semicrf.tagging.progress import Report
from semicrf.text import Splitter
from semicrf.threads import thread_count

Labelled = Iterable[Sentence] | str | os.PathLike[str]

# Each model's package. Its `training` module has `train` and `TEMPERATURE`, and its `model` module has `restore`.
MODELS = {"linear": "linear", "cnn-blstm-hscrf": "neural"}


def _module(model: str, name: str) -> ModuleType:
    if MODELS[model] == "neural" and find_spec("torch") is None:
        raise MissingExtraError(
            f'The model {model} needs PyTorch. Install it with: pip install torch  (or, in a clone, pip install ".[torch]")'
        )
    return import_module(f"semicrf.{MODELS[model]}.{name}")


def _sentences(data: Labelled) -> list[Sentence]:
    if not isinstance(data, str | os.PathLike):
        return list(data)
    if sentences := read(data):
        return sentences
    raise InputError(f"{os.fspath(data)}: the corpus is empty. Expected a token and its tag on each line.")


def train(
    train: Labelled,
    dev: Labelled | None = None,
    model: str = "linear",
    seed: int = 0,
    *,
    vectors: str | os.PathLike[str] | None = None,
    epochs: int | None = None,
    threads: int | None = None,
    progress: Report | None = None,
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
    training, threads = _module(model, "training"), thread_count(threads)
    sentences = _sentences(train)
    corpus = prepare(sentences)
    held_out = None if dev is None else prepare(_sentences(dev), corpus.labels)
    given = None if vectors is None else read_vectors(vectors)
    trained = training.train(corpus, held_out, given, seed=seed, epochs=epochs, report=progress or (lambda _: None))

    decoding = Decoding(temperature=training.TEMPERATURE)
    if held_out is not None:
        parts = trained.parts(held_out.batch)
        bonus, _ = choose_bonus(parts, held_out)
        decoding = Decoding(bonus, choose_temperature(parts, held_out, bonus, decoding.temperature))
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
