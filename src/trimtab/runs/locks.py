"""Locks that allow one run at a time, and one process to serve refresh requests.

A session's end hook requests a refresh (a new run) by creating the file `refresh.wanted`.
"""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from trimtab.core.errors import TrimtabError
from trimtab.core.limits import MIB
from trimtab.state import StateDir, refuse_newer_files

SPACE_NEEDED = 16 * MIB

progress = logging.getLogger("trimtab.progress")


@contextmanager
def run_lock(state: StateDir) -> Iterator[None]:
    """Wait for the run lock and hold it. It is reentrant, and is freed if the process is killed."""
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


def ask_for_refresh(state: StateDir) -> None:
    state.create()
    state.refresh_wanted.touch()


def answer_requests(state: StateDir, refresh: Callable[[], None]) -> None:
    """Call `refresh` until no request is left. Returns at once if another process is doing so."""
    with suppress(Timeout):
        # Check again after releasing the lock: a process that found it taken may have left a
        # request.
        while state.refresh_wanted.exists():
            with refresh_lock(state).acquire(blocking=False):
                if state.refresh_wanted.exists():
                    state.refresh_wanted.unlink()  # Requests during this run are left for the next.
                    refresh()


def refresh_lock(state: StateDir) -> FileLock:
    return FileLock(state.refresh_wanted.with_suffix(".lock"))
