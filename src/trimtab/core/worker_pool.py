"""A pool of worker processes, each with its own pipe. Work goes out in shards: lists of items.

`ProcessPoolExecutor` and loky share one pipe, and hang if a worker dies while writing to it.
"""

import gc
import math
import multiprocessing
import os
import signal
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from trimtab.core.errors import TrimtabError

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_WORKERS = 8
SHARD_ITEMS = 200
FEWEST_SHARDS = 4
"""With fewer shards than this, starting the workers would take longer than the work."""
SHARDS_AHEAD = 40
"""How many shards are submitted ahead, so that results do not pile up before they are stored."""
OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""The garbage collector's threshold. Rows and JSON have no cycles, so the default 700 is slow."""
_SAFE_PATH = "PYTHONSAFEPATH"


class WorkerPool:
    """Each process is driven by one thread, and starts only when all the others are busy."""

    def __init__(self, size: int | None = None) -> None:
        self.size = size or min(_cores(), MAX_WORKERS)
        self._threads = ThreadPoolExecutor(self.size)
        self._own = threading.local()
        self._workers: list[tuple[BaseProcess, Connection]] = []
        self._starting = threading.Lock()
        self._closed = False
        self._started: deque[tuple[object, object, Future[Any]]] = deque()

    def map(self, work: Callable[[Item], Result], shards: Iterable[list[Item]]) -> Iterator[Result]:
        """Yield `work(item)` for each item, in order. Workers import `work` by its name."""
        shards = iter(shards)
        opening = list(islice(shards, FEWEST_SHARDS))
        if len(opening) < FEWEST_SHARDS or self.size < 2:
            yield from map(work, chain.from_iterable(chain(opening, shards)))
            return
        submitted = (self._take(work, shard) for shard in chain(opening, shards))
        pending = deque(islice(submitted, SHARDS_AHEAD))
        while pending:
            pending.extend(islice(submitted, 1))
            yield from pending.popleft().result()

    def start_early(self, work: Callable[[Item], object], shards: Sequence[list[Item]]) -> None:
        """Start on shards that `map` will ask for later, while this process does other work."""
        if len(shards) >= FEWEST_SHARDS and self.size > 1:
            for shard in shards[:SHARDS_AHEAD]:
                self._started.append((work, shard, self.submit(_work_through, work, shard)))

    def _take(self, work: Callable[[Item], Result], shard: list[Item]) -> Future[list[Result]]:
        if self._started and self._started[0][:2] == (work, shard):
            return self._started.popleft()[2]
        return self.submit(_work_through, work, shard)

    def shard_size(self, items: int) -> int:
        """A shard size that gives each worker the same number of shards, so all finish together."""
        if items <= SHARD_ITEMS * (FEWEST_SHARDS - 1):
            return SHARD_ITEMS
        return math.ceil(items / (self.size * math.ceil(items / (self.size * SHARD_ITEMS))))

    def submit(self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        return self._threads.submit(self._call, function, arguments)

    def close(self) -> None:
        """Kill the workers at once. They write no files, so nothing can be left half done."""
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
    """Start `process` without letting it import from the working folder, which is the workspace."""
    before = os.environ.get(_SAFE_PATH, "")
    os.environ[_SAFE_PATH] = "1"
    try:
        process.start()
    finally:
        os.environ[_SAFE_PATH] = before  # Empty is the same as unset.


def exit_with_parent() -> None:
    """Make this child process exit when its parent dies, even if it is busy."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _serve(pipe: Connection) -> None:
    exit_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    if hasattr(os, "nice"):
        os.nice(5)  # Give priority to the parent: it writes the results, and is the bottleneck.
    with suppress(EOFError, OSError):  # The parent has gone.
        while True:
            answer = _attempt(*pipe.recv())
            pipe.send(answer)


def _attempt(function: Callable[..., object], arguments: tuple[object, ...]) -> tuple[object, str]:
    try:
        return function(*arguments), ""
    except Exception:
        return None, traceback.format_exc()


def _work_through(work: Callable[[Item], Result], shard: list[Item]) -> list[Result]:
    return [work(item) for item in shard]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
