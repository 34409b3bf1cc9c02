"""Keeps a table up to date by building only the rows whose fingerprints are new.

A `fingerprint` covers all that a row is made from, the version of the code and settings included.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice

import pandas as pd

from trimtab.core.worker_pool import WorkerPool
from trimtab.storage.json_values import Row, stamped
from trimtab.storage.warehouse import BATCH_ROWS, Warehouse

Builder = Callable[[pd.DataFrame], Iterable[object]]


def update_rows(
    warehouse: Warehouse,
    table: str,
    wanted: str,
    *parameters: object,
    key: str = "id",
    build: Builder,
) -> int:
    """Delete unwanted rows, build the missing ones, and return how many were built.

    The query `wanted` selects each `key` with its `fingerprint`. Its result remains available as
    the temporary table `wanted`. `build` is given the wanted rows that `table` lacks.
    """
    warehouse.execute(f"CREATE OR REPLACE TEMP TABLE wanted AS {wanted}", *parameters)
    keys = f"{key}, fingerprint"
    stale = warehouse.connection.sql(f"FROM wanted ANTI JOIN {table} USING ({keys})").df()
    with warehouse.transaction():
        warehouse.keep_only(table, "wanted", keys)
        built = iter(build(stale) if len(stale) else ())
        while rows := list(islice(built, BATCH_ROWS)):
            warehouse.insert(table, rows)
    return len(stale)


def in_workers(
    warehouse: Warehouse,
    workers: WorkerPool,
    inputs: str,
    make: Callable[[Row], Iterable[Row]],
    key: str = "id",
) -> Callable[[pd.DataFrame], Iterator[Row]]:
    """Make a `build` function for `update_rows` that runs in worker processes.

    The query `inputs` selects from `stale`, the rows to build. `make` turns each result into rows.
    """

    def build(stale: pd.DataFrame) -> Iterator[Row]:
        shards = warehouse.stream(inputs, workers.shard_size(len(stale)), stale=stale)
        return chain.from_iterable(workers.map(partial(stamped, make, key), shards))

    return build
