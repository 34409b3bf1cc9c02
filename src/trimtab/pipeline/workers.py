"""Spreads work over the machine's cores. One pool of processes serves a whole run."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from typing import TypeVar

from trimtab.core.limits import MIB
from trimtab.pipeline.parsers import Job, Parsed, Parser
from trimtab.pipeline.pool import WorkerPool

Item = TypeVar("Item")
Result = TypeVar("Result")

SHARD_ITEMS = 200
SHARD_BYTES = 8 * MIB
FEWEST_SHARDS = 4
"""With fewer, starting the workers would take longer than the work."""
MAX_WORKERS = 8
SHARDS_AHEAD = 40
"""Results must not pile up much faster than they are stored."""

_head_starts: dict[tuple[Parser, frozenset[Job]], Iterator[Parsed]] = {}


def spread(work: Callable[[Item], Result], shards: Iterable[list[Item]]) -> Iterator[Result]:
    """The result for each item, in order. Workers, if it takes any, begin at once."""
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


def shard_size(items: int) -> int:
    """Equal shards, as many for each core, so that no worker is left to finish alone."""
    if items <= SHARD_ITEMS * (FEWEST_SHARDS - 1):
        return SHARD_ITEMS
    workers = min(_cores(), MAX_WORKERS)
    return math.ceil(items / (workers * math.ceil(items / (workers * SHARD_ITEMS))))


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
            pool().close()
            pool.cache_clear()


@cache
def pool() -> WorkerPool:
    return WorkerPool(min(_cores(), MAX_WORKERS))


def _work_through(work: Callable[[Item], Result], shard: list[Item]) -> list[Result]:
    return [work(item) for item in shard]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
