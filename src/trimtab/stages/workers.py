"""Spreads work over the machine's cores. One pool of processes serves a whole run."""

import gc
import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from typing import TypeVar

from trimtab.limits import MIB
from trimtab.stages.parsers import Job, Parsed, Parser

Item = TypeVar("Item")
Result = TypeVar("Result")

SHARD_ITEMS = 200
SHARD_BYTES = 8 * MIB
FEWEST_SHARDS = 4
"""With fewer, starting the workers would take longer than the work."""
MAX_WORKERS = 8
SHARDS_AHEAD = 40
"""Results must not pile up much faster than they are stored."""
OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""Rows and parsed JSON hold no cycles, and Python's default of 700 spends a tenth of the time."""

_head_starts: dict[tuple[Parser, frozenset[Job]], Iterator[Parsed]] = {}


def spread(work: Callable[[Item], Result], shards: Iterable[list[Item]]) -> Iterator[Result]:
    """The result for each item, in order. Workers begin at once, and import `work` by its name."""
    shards = iter(shards)
    opening = list(islice(shards, FEWEST_SHARDS))
    if len(opening) < FEWEST_SHARDS or _cores() < 2:
        return map(work, chain.from_iterable(chain(opening, shards)))
    submissions = (pool().submit(_work_through, work, shard) for shard in chain(opening, shards))
    pending = deque(islice(submissions, SHARDS_AHEAD))

    def results() -> Iterator[Result]:
        while pending:
            pending.extend(islice(submissions, 1))
            yield from pending.popleft().result()

    return results()


def shards_of(jobs: Sequence[Job], max_bytes: int = SHARD_BYTES) -> list[list[Job]]:
    shards: list[list[Job]] = []
    size = 0
    for job in jobs:
        if not shards or len(shards[-1]) >= SHARD_ITEMS or size >= max_bytes:
            shards.append([])
            size = 0
        shards[-1].append(job)
        size += job.size
    return shards


def parse_all(parser: Parser, jobs: Sequence[Job]) -> Iterator[Parsed]:
    return _head_starts.pop((parser, frozenset(jobs)), None) or spread(parser, shards_of(jobs))


def head_start(parser: Parser, jobs: Sequence[Job]) -> None:
    """Begin now on what `parse_all` will be asked for, while this process is still starting."""
    _head_starts[parser, frozenset(jobs)] = spread(parser, shards_of(jobs))


@contextmanager
def workers_released() -> Iterator[None]:
    """Any worker that was started has ended when this block has."""
    try:
        yield
    finally:
        _head_starts.clear()
        if pool.cache_info().currsize:
            pool().shutdown(cancel_futures=True)
            pool.cache_clear()


@cache
def pool() -> ProcessPoolExecutor:
    """It starts a process only when there is work that no other is free to take."""
    # Forking would copy DuckDB's threads and the run lock into each worker.
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(min(_cores(), MAX_WORKERS), context, initializer=_prepare_worker)


def exit_with_parent() -> None:
    """A pool's workers would otherwise wait for ever on a parent that was killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _prepare_worker() -> None:
    exit_with_parent()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    if hasattr(os, "nice"):
        os.nice(5)  # The one writer is what a run waits for.


def _work_through(work: Callable[[Item], Result], shard: list[Item]) -> list[Result]:
    return [work(item) for item in shard]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
