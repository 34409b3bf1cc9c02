import multiprocessing
import os
import time
from contextlib import closing

import pytest

from tests.fleet import wait_for
from trimtab.core.errors import TrimtabError
from trimtab.core.worker_pool import WorkerPool

DIE_WHILE_ANSWERING = """
import os, struct
from multiprocessing.connection import Connection
Connection.send = lambda pipe, _: (os.write(pipe.fileno(), struct.pack("!i", 9999)), os._exit(9))
"""


@pytest.fixture
def pool():
    with closing(WorkerPool(2)) as pool:
        yield pool
    assert not multiprocessing.active_children()


def test_a_fault_in_the_work_is_raised_with_its_cause_and_the_worker_goes_on(pool):
    with pytest.raises(RuntimeError, match="ValueError: invalid literal"):
        pool.submit(int, "seven").result()
    assert pool.submit(os.getpid).result() != os.getpid()


@pytest.mark.parametrize("death", ["import os; os._exit(9)", DIE_WHILE_ANSWERING])
def test_a_worker_that_dies_is_an_error_and_never_a_wait(pool, death):
    with pytest.raises(TrimtabError, match="worker process died"):
        pool.submit(exec, death, {}).result(timeout=60)


def test_closing_ends_busy_workers_and_drops_waiting_work(pool):
    futures = [pool.submit(time.sleep, 3600) for _ in range(5)]
    wait_for(lambda: len(multiprocessing.active_children()) == 2)
    pool.close()
    assert all(future.cancelled() or future.exception() for future in futures)
