from concurrent.futures import ThreadPoolExecutor

import numpy as np

from semicrf.compiled.room import empty, kernel_with_room, zeros


@kernel_with_room
def sum_of_two(room, size):
    """Any overlap of the arrays, or dirt in the zeros, changes the sum."""
    ones, blank = empty(room, (size, 3), np.int8), zeros(room, (2, size), np.float64)
    total = 0.0
    for index in range(size):
        ones[index, 2] = 1
    for index in range(size):
        total += ones[index, 2] + blank[1, index]
        blank[0, index] = blank[1, index] = 7
    return total


def test_a_kernel_gets_as_much_room_as_it_needs_on_each_thread():
    sizes = [5, 5_000_000, 9_000_000, 0, 1000] * 2
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(sum_of_two, sizes)) == sizes
