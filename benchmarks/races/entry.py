"""How a row is entered. It yields semicrf's job, which is weighed, and only then sets up and yields the peer's."""

from collections import deque
from functools import partial
from typing import NamedTuple

from workloads import CORPUS, LABELS, LONG, SIZES, TENFOLD, UNSPACED, UNTUNED

EVERY, LEARNT = (*SIZES, *UNTUNED), (CORPUS, TENFOLD, LABELS, LONG, UNSPACED)
consume = partial(deque, maxlen=0)


class Race(NamedTuple):
    interface: str
    job: str
    input: str
    peer: str
    run: object


RACES = []


def race(interface, job, peer, inputs=EVERY, **options):
    def register(run):
        RACES.extend(Race(interface, job, name, peer, partial(run, **options)) for name in inputs)
        return run

    return register
