"""Keeps the garbage collector from going over a growing corpus again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many objects and no cycles."""
    if was_running := gc.isenabled():  # a thread that finds it paused leaves it to the one that paused it
        gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()
