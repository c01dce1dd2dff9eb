"""Everything between a model's lattice parts and a user's spans."""

from semicrf.tagging.tagger import Tagger

__all__ = ["Tagger"]
