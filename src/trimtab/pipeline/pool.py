"""Worker processes, each on a pipe of its own.

`ProcessPoolExecutor` and loky share one pipe, and wait for ever if a worker dies while it writes.
"""

import gc
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from trimtab.core.errors import TrimtabError

Result = TypeVar("Result")

OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""Rows and parsed JSON hold no cycles, so Python's default of 700 only wastes time."""
_SAFE_PATH = "PYTHONSAFEPATH"


class WorkerPool(Executor):
    """A thread tends each process, which starts only when there is work that no other can take."""

    def __init__(self, size: int) -> None:
        self._threads = ThreadPoolExecutor(size)
        self._own = threading.local()
        self._workers: list[tuple[BaseProcess, Connection]] = []
        self._starting = threading.Lock()
        self._closed = False

    def submit(
        self, function: Callable[..., Result], /, *arguments: Any, **keywords: Any
    ) -> Future[Result]:
        """The worker imports `function` by its name."""
        return self._threads.submit(self._call, partial(function, **keywords), arguments)

    def close(self) -> None:
        """Ends the workers at once. They write nothing, so nothing can be left half done."""
        with self._starting:
            self._closed = True
        for process, _ in self._workers:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process, pipe in self._workers:
            process.join()
            pipe.close()

    def _call(self, function: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
        if not hasattr(self._own, "pipe"):
            self._own.pipe = self._start_worker()
        try:
            self._own.pipe.send((function, arguments))
            result, fault = self._own.pipe.recv()
        except (EOFError, OSError) as error:
            raise TrimtabError("A worker process died, perhaps for lack of memory.") from error
        if fault:
            raise RuntimeError(f"In a worker process:\n{fault}")
        return result

    def _start_worker(self) -> Connection:
        # Forking would copy DuckDB's threads and the run lock into each worker.
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        with self._starting, theirs:
            if not self._closed:
                process = context.Process(target=_serve, args=[theirs], daemon=True)
                start_safely(process)
                self._workers.append((process, ours))
        return ours


def start_safely(process: BaseProcess) -> None:
    """Python would begin by importing from the working folder, which is the workspace."""
    before = os.environ.get(_SAFE_PATH, "")
    os.environ[_SAFE_PATH] = "1"
    try:
        process.start()
    finally:
        os.environ[_SAFE_PATH] = before  # Empty is the same as unset.


def exit_with_parent() -> None:
    """A busy child would otherwise outlive a parent that was killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _serve(pipe: Connection) -> None:
    exit_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to answer.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    if hasattr(os, "nice"):
        os.nice(5)  # The one writer is what a run waits for.
    with suppress(EOFError, OSError):  # The parent has gone.
        while True:
            answer = _attempt(*pipe.recv())
            pipe.send(answer)


def _attempt(function: Callable[..., object], arguments: tuple[object, ...]) -> tuple[object, str]:
    try:
        return function(*arguments), ""
    except Exception:
        return None, traceback.format_exc()
