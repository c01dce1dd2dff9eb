"""Readers and writers."""

from semicrf.findings import InputWarning
from semicrf.formats.options import ReadOptions
from semicrf.formats.reading import read, read_corpus

__all__ = ["InputWarning", "ReadOptions", "read", "read_corpus"]
