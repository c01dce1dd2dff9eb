"""Runs kernels, which release the GIL, on a pool of threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from semicrf.errors import InputError

Job = TypeVar("Job")
Result = TypeVar("Result")


def thread_count(threads: int | None) -> int:
    """The number of threads to use; `None` means one for each core that this process may run on."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if threads < 1:
        raise InputError(f"threads must be 1 or more, not {threads}.")
    return threads


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="semicrf")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits the pool but not its threads


def in_order(work: Callable[[Job], Result], jobs: Iterable[Job], threads: int) -> Iterator[Result]:
    """A lazy `map` on `threads` threads, each with one more job waiting.

    `work` must not itself ask for more than one thread.
    If `jobs` raises, the results of the jobs before it still come out first.
    """
    if threads == 1:
        yield from map(work, jobs)
        return
    running: deque[Future[Result]] = deque()
    remaining = iter(jobs)
    failure = None
    while True:
        try:
            job = next(remaining)
        except StopIteration:
            break
        except Exception as error:
            failure = error
            break
        finished = [running.popleft().result()] if len(running) == 2 * threads else []
        running.append(_pool(threads).submit(work, job))
        yield from finished
    while running:
        yield running.popleft().result()
    if failure:
        raise failure


def meanwhile(work: Callable[[], Result], threads: int) -> Callable[[], Result]:
    """Start `work` on another thread, if there may be one. Calling what is returned gives its result."""
    return work if threads == 1 else _pool(threads).submit(work).result
