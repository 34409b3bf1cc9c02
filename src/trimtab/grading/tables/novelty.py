"""How much each session repeats those before it."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

import pandas as pd

from trimtab.core.worker_pool import WorkerPool
from trimtab.grading.novelty import WINDOW
from trimtab.grading.tables.queries import WITH_INPUTS
from trimtab.grading.tables.rows import novelty_rows
from trimtab.inputs.workspace import Workspace
from trimtab.storage.incremental import update_rows
from trimtab.storage.json_values import Row
from trimtab.storage.warehouse import Warehouse

STRETCH = 6 * WINDOW
"""Sessions sent to a worker at once. Each stretch reads a window of the one before again."""

_IN_ORDER = "PARTITION BY not_steering ORDER BY time, id"
# A record alone has no words of its own, unless it is a row of a log of runs.
_WANTED = f"""
    SELECT id, time, not_steering, digest(?::VARCHAR, id, bit_xor(digest(id, fingerprint))
        OVER ({_IN_ORDER} ROWS {WINDOW} PRECEDING)) AS fingerprint
    FROM sessions WHERE coalesce(journal_key, transcript_key) IS NOT NULL OR record_key IS NULL
        OR record_key IN (SELECT key FROM session_records WHERE account IS NOT NULL)"""
_NEEDED = f"""
    SELECT id, fingerprint, novelty.id IS NULL AS due
    FROM wanted LEFT JOIN novelty USING (id, fingerprint)
    QUALIFY bool_or(due) OVER ({_IN_ORDER} ROWS BETWEEN CURRENT ROW AND {WINDOW} FOLLOWING)"""


def compare_sessions(warehouse: Warehouse, workspace: Workspace, workers: WorkerPool) -> int:
    """Returns how many were compared anew."""

    def compare(_: pd.DataFrame) -> Iterator[Row]:
        needed = warehouse.connection.sql(_NEEDED).df()
        query = f"FROM ({WITH_INPUTS}) ORDER BY not_steering, time, id"
        stretches = _overlapping(warehouse.stream(query, STRETCH, stale=needed))
        work = partial(novelty_rows, workspace.settings)
        return chain.from_iterable(workers.map(work, ([stretch] for stretch in stretches)))

    return update_rows(warehouse, "novelty", _WANTED, workspace.version, build=compare)


def _overlapping(batches: Iterable[list[Row]]) -> Iterator[list[Row]]:
    before: list[Row] = []
    for batch in batches:
        yield before + batch
        before = [row | {"due": False} for row in batch[-WINDOW:]]
