import multiprocessing
import os

import pytest

from semicrf.threads import in_order


def test_results_before_a_failing_job_still_come_out():
    def jobs():
        yield from range(5)
        raise KeyError

    results = []
    with pytest.raises(KeyError):
        results.extend(in_order(abs, jobs(), 3))
    assert results == [0, 1, 2, 3, 4]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_threads_of_its_own():
    def work():
        assert list(in_order(abs, range(-9, 0), 2)) == list(range(9, 0, -1))

    work()
    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
