"""One run at a time, whoever starts it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from trimtab.state import StateDir, refuse_newer_files

progress = logging.getLogger("trimtab.progress")


@contextmanager
def run_lock(state: StateDir) -> Iterator[None]:
    """Reentrant within a process. The system releases it if the process is killed."""
    refuse_newer_files(state)
    state.create()
    lock = FileLock(state.run_lock, is_singleton=True, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        progress.info("waiting for another run to finish")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
