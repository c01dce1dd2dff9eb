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


_EXTRAS = {"torch": ("PyTorch", ["torch"]), "transformers": ("Transformers", ["torch", "transformers"])}


def require_extra(extra: str, user: str) -> None:
    name, packages = _EXTRAS[extra]
    if not all(map(find_spec, packages)):
        raise MissingExtraError(
            f'{user} needs {name}, the extra `{extra}`. Install it with pip install ".[{extra}]" in a clone of '
            f"semicrf, or with pip install {' '.join(packages)}."
        )
