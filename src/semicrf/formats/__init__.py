"""Readers and writers."""

from semicrf.formats.columns import read

__all__ = ["read"]
