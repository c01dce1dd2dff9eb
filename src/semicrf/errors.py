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


def require_torch(user: str) -> None:
    if find_spec("torch") is None:
        raise MissingExtraError(
            f'{user} needs PyTorch, the extra `torch`. Install it with pip install ".[torch]" in a clone of semicrf, '
            "or with pip install torch."
        )
