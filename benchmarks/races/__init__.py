"""The rows of `interfaces.py`."""

from races import commands, lattices, libraries, python
from races.entry import RACES

__all__ = ["RACES", "commands", "lattices", "libraries", "python"]
