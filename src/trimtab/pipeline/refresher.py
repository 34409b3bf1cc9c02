"""Asks for a run without waiting for it. One process at a time answers, however many ask."""

import time
from collections.abc import Callable
from contextlib import suppress

from filelock import FileLock, Timeout

from trimtab.state import StateDir

POLL_SECONDS = 0.05


def ask_for_refresh(state: StateDir) -> None:
    state.create()
    state.refresh_wanted.touch()


def answer_requests(state: StateDir, refresh: Callable[[], None]) -> None:
    """Returns at once if another process is answering, as that one will see the request."""
    with suppress(Timeout):
        # Looked at again with the lock let go, for a request whose own process found it taken.
        while state.refresh_wanted.exists():
            with _lock(state).acquire(blocking=False):
                _answer_if_asked(state, refresh)


def await_requests(
    state: StateDir,
    prepare: Callable[[], None],
    refresh: Callable[[], None],
    stays: Callable[[], bool],
) -> None:
    """The lock comes first, so that no cold process starts a run while this one prepares."""
    with _lock(state):
        prepare()
        while stays():
            _answer_if_asked(state, refresh)
            time.sleep(POLL_SECONDS)
    answer_requests(state, refresh)  # One may have come during the last run.


def has_refresher(state: StateDir) -> bool:
    try:
        with _lock(state).acquire(blocking=False):
            return False
    except Timeout:
        return True


def _answer_if_asked(state: StateDir, refresh: Callable[[], None]) -> None:
    """Requests made during this run are left for the next."""
    if state.refresh_wanted.exists():
        state.refresh_wanted.unlink()
        refresh()


def _lock(state: StateDir) -> FileLock:
    return FileLock(state.refresh_wanted.with_suffix(".lock"))
