"""The errors that are a user's to fix. The command line prints them without a traceback."""

from importlib.util import find_spec


class SemiCRFError(Exception):
    """Base of every error whose message says what to fix."""


class InputError(SemiCRFError, ValueError):
    """A file, corpus, array or option cannot be used as given."""


class ModelError(SemiCRFError, ValueError):
    """A model folder cannot be read or written."""


class MissingExtraError(SemiCRFError, ImportError):
    """An optional dependency is not installed."""


_EXTRAS = {  # what each brings, and its modules
    "torch": ("PyTorch", ["torch"]),
    "transformers": ("Transformers", ["torch", "transformers"]),
    "onnx": ("ONNX Runtime", ["onnxruntime", "tokenizers"]),
    "export": ("PyTorch and ONNX", ["torch", "onnx", "onnxruntime", "tokenizers"]),
    "sklearn": ("scikit-learn", ["sklearn"]),
    "spacy": ("spaCy", ["spacy"]),
    "pandas": ("pandas", ["pandas"]),
    "ray": ("Ray Data", ["ray", "pyarrow", "pandas"]),
}


def require_extra(extra: str, user: str) -> None:
    name, packages = _EXTRAS[extra]
    if not all(map(find_spec, packages)):
        raise MissingExtraError(f'{user} needs {name}. Install it with pip install "semicrf[{extra}]".')
