"""Keeps a table that is built row by row up to date."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, islice

from trimtab.pipeline.workers import shard_size, spread
from trimtab.storage.json_values import Row, stamped
from trimtab.storage.warehouse import BATCH_ROWS, Warehouse


def refresh(
    warehouse: Warehouse,
    table: str,
    *,
    key: str = "id",
    wanted: str,
    parameters: Sequence[object] = (),
    inputs: str,
    build: Callable[[Row], Iterable[Row]],
) -> int:
    """Build what is missing, drop what is no longer wanted, and count the keys that were built.

    `wanted` selects each `key` with its `fingerprint`. `inputs` selects from `stale`, the wanted
    rows that the table lacks, and `build` turns each result into the table's rows. It may be sent
    to worker processes.
    """
    warehouse.execute(f"CREATE OR REPLACE TEMP TABLE wanted AS {wanted}", *parameters)
    keys = f"{key}, fingerprint"
    stale = warehouse.connection.sql(f"FROM wanted ANTI JOIN {table} USING ({keys})").df()
    with warehouse.transaction():
        warehouse.keep_only(table, "wanted", keys)
        shards = warehouse.stream(inputs, shard_size(len(stale)), stale=stale) if len(stale) else ()
        built = chain.from_iterable(spread(partial(stamped, build, key), shards))
        while rows := list(islice(built, BATCH_ROWS)):
            warehouse.insert(table, rows)
    return len(stale)
