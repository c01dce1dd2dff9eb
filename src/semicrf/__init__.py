"""Label spans of a sequence with fast, exact semi-Markov CRFs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from semicrf.errors import SemiCRFError
from semicrf.spans import Sentence, Span

if TYPE_CHECKING:
    from semicrf.api import load, train
    from semicrf.evaluation import evaluate
    from semicrf.explanation import explain
    from semicrf.exporting import export
    from semicrf.formats import read
    from semicrf.lattice import Lattice
    from semicrf.linear.feature_model import FeatureModel
    from semicrf.suspects import find_suspects
    from semicrf.tagging import Tagger

__all__ = [
    "FeatureModel",
    "Lattice",
    "SemiCRFError",
    "Sentence",
    "Span",
    "Tagger",
    "evaluate",
    "explain",
    "export",
    "find_suspects",
    "load",
    "read",
    "train",
]

# These are imported on first use, so that `import semicrf` loads neither Numba nor PyTorch.
_HOMES = {
    "FeatureModel": "linear.feature_model",
    "Lattice": "lattice",
    "Tagger": "tagging",
    "evaluate": "evaluation",
    "explain": "explanation",
    "export": "exporting",
    "find_suspects": "suspects",
    "load": "api",
    "read": "formats",
    "train": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'semicrf' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"semicrf.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
