"""Hash tables from 64-bit keys to numbers from 1 up. The keys must already look random.

A slot packs a key's top 36 bits with its number, and the key's low bits choose the slot. So a key that is absent is
mistaken for another about once in 2³⁶ look-ups.
"""

import numpy as np
from numpy.typing import NDArray

from semicrf.compiled.decorators import kernel, step
from semicrf.compiled.lanes import prefetch

Keys = NDArray[np.int64]
Table = NDArray[np.int64]

ABSENT = 0
MOST_KEYS = (1 << 28) - 1


@step
def slots_for(keys: int) -> int:
    """The size of a table that is at most half full with this many keys."""
    slots = 4
    while slots < 2 * keys:
        slots *= 2
    return slots


def empty_table(keys: int) -> Table:
    return np.zeros(slots_for(keys), np.int64)


def table_of(keys: Keys, room: int = 0) -> Table:
    """A table in which `keys[i]` has the number `i + 1`, with room for more."""
    table = empty_table(len(keys) + (room or 3 * len(keys)))  # sparse if it is only to be read: collisions are slow
    _insert_all(table, keys)
    return table


@step
def _slot(table: Table, key: int) -> int:
    """Where `key` is, or the free slot where it belongs."""
    slot = key & (len(table) - 1)
    while table[np.uint64(slot)] != 0 and (table[np.uint64(slot)] ^ key) & ~MOST_KEYS:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@step
def expect(table: Table, key: int) -> None:
    """Start to fetch the memory that `find` will read."""
    prefetch(table, (key & (len(table) - 1),))


@step
def find(table: Table, key: int) -> int:
    return int(table[np.uint64(_slot(table, key))] & MOST_KEYS)


@step
def find_or_add(table: Table, key: int, number: int) -> int:
    """The key's number, which becomes `number` if the key is new."""
    slot = _slot(table, key)
    if table[slot] == 0:
        table[slot] = key & ~MOST_KEYS | number
    return int(table[slot] & MOST_KEYS)


@kernel
def _insert_all(table: Table, keys: Keys) -> None:
    for index in range(len(keys)):
        expect(table, keys[min(index + 16, len(keys) - 1)])
        find_or_add(table, keys[index], index + 1)
