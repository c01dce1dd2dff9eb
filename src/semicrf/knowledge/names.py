"""Very many names at once, as one text in which a NUL ends each, so that Python does nothing for any one of them."""

import numpy as np
from numpy.typing import NDArray

from semicrf.compiled.decorators import kernel
from semicrf.compiled.functions import scramble
from semicrf.compiled.tables import Keys, Table, empty_table, expect, find, find_or_add
from semicrf.lattice.arrays import Ints

Bytes = NDArray[np.uint8]
_END = "\0"
_AHEAD = 16


def joined(names: list[str]) -> Bytes:
    text = _END.join([*names, ""])
    if text.count(_END) != len(names):
        text = _END.join([*(name.replace(_END, r"\0") for name in names), ""])
    return np.frombuffer(bytearray(text, "utf-8", "surrogatepass"), np.uint8)


@kernel
def _hash(content: Bytes, keys: Keys, edges: Ints) -> None:
    key = name = edges[0] = 0
    for place in range(len(content)):
        key = (key ^ content[place]) * 0x2545F4914F6CDD1D ^ key >> 31
        if content[place] == 0:
            keys[name], edges[name + 1] = scramble(key), place + 1
            key, name = 0, name + 1


@kernel
def _number(table: Table, keys: Keys, adding: bool, numbers: Ints, firsts: Ints) -> int:
    count = 0
    for name in range(len(keys)):
        expect(table, keys[min(name + _AHEAD, len(keys) - 1)])
        numbers[name] = (find_or_add(table, keys[name], count + 1) if adding else find(table, keys[name])) - 1
        if adding and numbers[name] == count:
            firsts[count] = name
            count += 1
    return count


class Names:
    def __init__(self, content: Bytes, count: int) -> None:
        self._content = content
        self.keys, self._edges = np.empty(count, np.int64), np.empty(count + 1, np.int64)
        _hash(content, self.keys, self._edges)

    def found_in(self, table: Table) -> Ints:
        """Each one's number there less 1, which is -1 if it is absent."""
        _number(table, self.keys, False, numbers := np.empty_like(self.keys), numbers)
        return numbers

    def distinct(self) -> tuple[list[str], Ints]:
        """The distinct names, and each one's index among them."""
        numbers, firsts = np.empty((2, len(self.keys)), np.int64)
        firsts = firsts[: _number(empty_table(len(self.keys)), self.keys, True, numbers, firsts)]
        pieces = map(slice, self._edges[firsts].tolist(), self._edges[firsts + 1].tolist())
        content = b"".join(map(self._content.tobytes().__getitem__, pieces))
        return content.decode(errors="surrogatepass").split(_END)[:-1], numbers
