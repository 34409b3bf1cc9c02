"""Spreads parsing over the machine's cores."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import islice

from trimtab.limits import MIB
from trimtab.stages.parsers import Job, Parsed, Parser

SHARD_FILES = 250
SHARD_BYTES = 8 * MIB
MAX_WORKERS = 16
SHARDS_AHEAD = 40
"""Results must not pile up much faster than they are stored."""

_head_starts: dict[tuple[Parser, frozenset[Job]], Iterator[Parsed]] = {}


def shards_of(jobs: Sequence[Job], max_bytes: int = SHARD_BYTES) -> list[list[Job]]:
    shards: list[list[Job]] = []
    size = 0
    for job in jobs:
        if not shards or len(shards[-1]) >= SHARD_FILES or size >= max_bytes:
            shards.append([])
            size = 0
        shards[-1].append(job)
        size += job.size
    return shards


def parse_all(parser: Parser, jobs: Sequence[Job]) -> Iterator[Parsed]:
    if (started := _head_starts.pop((parser, frozenset(jobs)), None)) is not None:
        yield from started
        return
    with _parsing(parser, jobs) as results:
        yield from results


@contextmanager
def head_start(parser: Parser, jobs: Sequence[Job]) -> Iterator[None]:
    """Begin now on what `parse_all` will be asked for, while this process is still starting."""
    with _parsing(parser, jobs) as _head_starts[parser, frozenset(jobs)]:
        try:
            yield
        finally:
            _head_starts.clear()


@contextmanager
def _parsing(parser: Parser, jobs: Sequence[Job]) -> Iterator[Iterator[Parsed]]:
    shards = shards_of(jobs)
    workers = min(_cores(), len(shards) // 2, MAX_WORKERS)
    if workers < 2:  # Starting them would take longer than the work.
        yield map(parser, jobs)
        return
    pool = worker_pool(workers)
    submissions = (pool.submit(_parse_shard, parser, shard) for shard in shards)
    pending = deque(islice(submissions, SHARDS_AHEAD))

    def results() -> Iterator[Parsed]:
        while pending:
            pending.extend(islice(submissions, 1))
            yield from pending.popleft().result()
        pool.shutdown(wait=False)

    try:
        yield results()
    finally:
        pool.shutdown(cancel_futures=True)


def worker_pool(size: int) -> ProcessPoolExecutor:
    # Forking would copy DuckDB's threads and the run lock into each worker.
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(size, context, initializer=_prepare_worker)


def _prepare_worker() -> None:
    exit_with_parent()
    if hasattr(os, "nice"):
        os.nice(5)  # The one writer is what a run waits for.


def _parse_shard(parser: Parser, shard: list[Job]) -> list[Parsed]:
    return [parser(job) for job in shard]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def exit_with_parent() -> None:
    """A pool's workers would otherwise wait for ever on a parent that was killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
