"""Models on disk."""

from semicrf.storage.folder import (
    CHECKPOINT,
    CHECKPOINT_STATE,
    check_destination,
    read_model,
    remove_checkpoint,
    replacing,
    write_model,
)
from semicrf.storage.saved import Arrays, Saved, check_shapes, pack_strings, unpack_strings

__all__ = [
    "CHECKPOINT",
    "CHECKPOINT_STATE",
    "Arrays",
    "Saved",
    "check_destination",
    "check_shapes",
    "pack_strings",
    "read_model",
    "remove_checkpoint",
    "replacing",
    "unpack_strings",
    "write_model",
]
