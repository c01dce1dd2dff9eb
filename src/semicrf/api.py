"""`train` and `load`: pick the model, and import it only then."""

import os
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from types import ModuleType

from semicrf.errors import InputError, ModelError, SemiCRFError, require_extra
from semicrf.formats import read_corpus
from semicrf.formats.vectors import read_vectors
from semicrf.preparation import flatten, in_rows, splitter_for
from semicrf.spans import Sentence
from semicrf.storage import Saved, check_destination, read_model
from semicrf.tagging import Tagger
from semicrf.tagging.corpus import prepare
from semicrf.tagging.decoding import Decoding
from semicrf.tagging.options import Interrupted, Options, Progress, Trained
from semicrf.text import Splitter
from semicrf.threads import thread_count

Labelled = Iterable[Sentence] | str | os.PathLike[str]

LAYERS = ("crf", "gscrf", "hscrf", "jnt")
BILSTMS = tuple(f"{characters}-blstm-{layers}" for characters in ("cnn", "lm") for layers in LAYERS)
TRANSFORMERS = tuple(f"transformer-{layers}" for layers in LAYERS)
MODELS = ("linear", *BILSTMS, *TRANSFORMERS)
RECIPES = ("fast", "paper")


def _module(model: str, name: str) -> ModuleType:
    """In the model's package, `training` has `train`, and `model` has `restore`."""
    if model != "linear":
        require_extra("transformers" if model in TRANSFORMERS else "torch", f"The model {model}")
    return import_module(f"semicrf.{'linear' if model == 'linear' else 'neural'}.{name}")


def _choose_model(model: str | None, recipe: str, encoder: object, vectors: object) -> str:
    if encoder is not None and model in (None, *LAYERS, *BILSTMS):
        model = f"transformer-{(model or 'hscrf').split('-')[-1]}"
    model = "linear" if model is None else model
    if model not in MODELS:
        raise InputError(f"There is no model {model!r}. The models are {', '.join(MODELS)}.")
    if recipe not in RECIPES:
        raise InputError(f"There is no recipe {recipe!r}. The recipes are {', '.join(RECIPES)}.")
    if (encoder is None) == (model in TRANSFORMERS):
        raise InputError(f"The model {model} {'needs an' if encoder is None else 'takes no'} encoder.")
    if recipe == "paper" and model not in BILSTMS:
        raise InputError(f"The paper has no recipe for {model}. Its models are {', '.join(BILSTMS)}.")
    if encoder is not None and vectors is not None:
        raise InputError("An encoder has its own vectors. Give one or the other.")
    return model


def _sentences(data: Labelled, kind: str, overlaps: str | None) -> list[Sentence]:
    sentences = read_corpus(data) if isinstance(data, str | os.PathLike) else list(data)
    if stray := [type(item).__name__ for item in sentences if not isinstance(item, Sentence)]:
        raise InputError(f"The {kind} data must be Sentences, as from semicrf.read, but it holds a {stray[0]}.")
    return flatten(sentences, overlaps)


def train(
    train: Labelled,
    dev: Labelled | None = None,
    model: str | None = None,
    seed: int = 0,
    *,
    vectors: str | os.PathLike[str] | None = None,
    encoder: str | os.PathLike[str] | None = None,
    recipe: str = "fast",
    overlaps: str | None = None,
    epochs: int | None = None,
    threads: int | None = None,
    device: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    resume: bool = False,
    progress: Callable[[Progress], None] | None = None,
) -> Tagger:
    """Train a tagger.

    Args:
        train: Labelled sentences, or a file or folder of them.
        dev: More of them, which choose the epoch to keep, the trade of precision for recall, and the temperature.
        model: One of `MODELS`. By default `"linear"`, or with an encoder `"transformer-hscrf"`.
        seed: The same seed and data give the same model.
        vectors: A file of word vectors. The model keeps its own copy.
        encoder: The name or folder of a Hugging Face encoder, to put under the model's output layers.
        recipe: `"fast"`, or `"paper"` for Ye & Ling's published settings.
        overlaps: `"longest"` or `"shortest"`: which to keep of spans that overlap. By default, they are refused.
        epochs: How many passes to make, in place of the model's own choice.
        threads: By default, one for each core.
        device: Where a neural model runs, such as `"cpu"` or `"cuda:1"`. By default, a CUDA GPU if there is one.
        checkpoint: A folder in which a neural model keeps its state, after each epoch and at Ctrl-C. The same call
            goes on from there, to the model that an unbroken run gives.
        resume: Raise if the checkpoint is of another run, which would otherwise be replaced.
        progress: Called with a `Progress` as training goes.
    """
    model = _choose_model(model, recipe, encoder, vectors)
    if resume and checkpoint is None:
        raise InputError("To resume, give the checkpoint folder of the run.")
    if seed < 0 or (epochs is not None and epochs < 1):
        raise InputError("The seed must be 0 or more, and the number of epochs 1 or more.")
    training = _module(model, "training")
    options = Options(
        model=model,
        seed=seed,
        epochs=epochs,
        threads=thread_count(threads),
        report=progress or (lambda _: None),
        recipe=recipe,
        encoder=None if encoder is None else os.fspath(encoder),
        device=device,
        checkpoint=None if checkpoint is None else Path(checkpoint),
        resume=resume,
    )
    if checkpoint is not None:
        check_destination(checkpoint)
    sentences = _sentences(train, "training", overlaps)
    splitter = splitter_for(sentences)
    corpus = prepare(in_rows(sentences, splitter))
    held_out = None if dev is None else prepare(in_rows(_sentences(dev, "dev", overlaps), splitter), corpus.labels)
    given = None if vectors is None else read_vectors(vectors)
    try:
        trained: Trained = training.train(corpus, held_out, given, options)
    except Interrupted as interrupt:
        interrupt.tagger = Tagger(*interrupt.trained, splitter)
        raise
    return Tagger(*trained, splitter)


def load(path: str | os.PathLike[str], *, decoder: str | None = None, device: str | None = None) -> Tagger:
    """Open a model folder. No code in it is run.

    Args:
        path: The folder.
        decoder: For a `jnt` model, `"crf"`, `"hscrf"` or `"joint"`.
        device: Where a neural model runs. By default, a CUDA GPU if there is one.
    """
    settings, arrays = read_model(path)
    try:
        if settings["model"] not in MODELS:
            raise ModelError(f"{os.fspath(path)}: this semicrf has no model {settings['model']!r}. Upgrade semicrf.")
        saved = Saved(settings["settings"], arrays)
        model = _module(settings["model"], "model").restore(settings["labels"], saved, device)
        decoders = {name: Decoding(**own) for name, own in settings["decoders"].items()}
        tagger = Tagger(model, decoders, Splitter(**settings["splitter"]))
        return tagger if decoder is None else tagger.with_decoder(decoder)
    except SemiCRFError:
        raise
    except (AttributeError, LookupError, StopIteration, TypeError, ValueError) as error:
        raise ModelError(
            f"{os.fspath(path)}: the model is damaged: its settings do not fit its weights ({error})."
        ) from None
