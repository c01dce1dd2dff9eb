"""Exact inference over labelled segmentations. Every model in the package reduces to these kernels."""

from semicrf.lattice.distribution import Lattice, RankedPath

__all__ = ["Lattice", "RankedPath"]
