"""Spreads parsing over the machine's cores."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor

from trimtab.limits import MIB
from trimtab.stages.parsers import Job, Parsed, Parser

SHARD_FILES = 250
SHARD_BYTES = 8 * MIB
MAX_WORKERS = 16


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
    """Results in the order of the jobs. A little work is done here: workers take time to start."""
    shards = shards_of(jobs)
    workers = min(_cores(), len(shards) // 2, MAX_WORKERS)
    if workers < 2:
        yield from map(parser, jobs)
        return
    # Forking would copy DuckDB's threads and the run lock into each worker.
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, initializer=exit_with_parent) as pool:
        pending: deque[Future[list[Parsed]]] = deque()
        for shard in shards:
            pending.append(pool.submit(_parse_shard, parser, shard))
            if len(pending) > 4 * workers:  # Results must not pile up faster than they are stored.
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()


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
