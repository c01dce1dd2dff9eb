"""The models by name, and which options each takes."""

import os
from importlib import import_module
from pathlib import Path
from types import ModuleType

from semicrf.errors import InputError, require_extra

LAYERS = ("crf", "gscrf", "hscrf", "jnt")
BILSTMS = tuple(f"{characters}-blstm-{layers}" for characters in ("cnn", "lm") for layers in LAYERS)
TRANSFORMERS = tuple(f"transformer-{layers}" for layers in LAYERS)
MODELS = ("linear", *BILSTMS, *TRANSFORMERS)
RECIPES = ("fast", "paper")
BUILT_IN = ("addresses", "references")


def folder_of(model: str | os.PathLike[str]) -> Path:
    """A folder of the same name wins over a built-in model."""
    is_built_in = os.fspath(model) in BUILT_IN and not Path(model).is_dir()
    return Path(__file__).with_name("built_in") / model if is_built_in else Path(model)


def module_of(model: str, name: str, *, exported: bool = False) -> ModuleType:
    """In the model's package, `training` has `train`, and `model` has `restore`."""
    if exported:
        require_extra("onnx", "An exported model")
        return import_module(f"semicrf.exported.{name}")
    if model != "linear":
        require_extra("transformers" if model in TRANSFORMERS else "torch", f"The model {model}")
    return import_module(f"semicrf.{'linear' if model == 'linear' else 'neural'}.{name}")


def choose_model(model: str | None, recipe: str, encoder: object, vectors: object, start: str | None) -> str:
    """`start` is the model that training goes on from."""
    if start:
        if model not in (None, start) or recipe != "fast" or encoder is not None or vectors is not None:
            raise InputError(f"Training goes on from a {start} model, with its encoder and vectors, and recipe fast.")
        return start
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
