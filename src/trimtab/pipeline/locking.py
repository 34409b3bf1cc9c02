"""One run at a time, whoever starts it."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from trimtab.core.errors import TrimtabError
from trimtab.core.limits import MIB
from trimtab.state import StateDir, refuse_newer_files

SPACE_NEEDED = 16 * MIB

progress = logging.getLogger("trimtab.progress")


@contextmanager
def run_lock(state: StateDir) -> Iterator[None]:
    """Reentrant within a process. The system releases it if the process is killed."""
    refuse_newer_files(state)
    state.create()
    require_space(state)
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


def require_space(state: StateDir) -> None:
    if (free := shutil.disk_usage(state.root).free) < SPACE_NEEDED:
        raise TrimtabError(
            f"The disk under {state.root} is full: {free // MIB} MiB free, and a run needs "
            f"{SPACE_NEEDED // MIB}. The last good files stay."
        )
