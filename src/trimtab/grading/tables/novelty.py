"""Updates the `novelty` table, which holds how much each session repeats those before it."""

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
"""How many sessions go to a worker at once. Each batch also gets the `WINDOW` before it."""

_ALL = "PARTITION BY not_steering ORDER BY time, id"
# A session with text (`has_words`) is compared only with others that have text. Commit subjects are
# so short that a window full of them would make any journal look new.
_WORDED = "PARTITION BY not_steering, has_words ORDER BY time, id"
# A session with only a record has no text to compare, unless it is a row in a log of runs.
_WANTED = f"""
    SELECT id, time, not_steering, has_words, digest(?::VARCHAR, id, if(
        has_words,
        bit_xor(digest(id, fingerprint)) OVER ({_WORDED} ROWS {WINDOW} PRECEDING),
        bit_xor(digest(id, fingerprint)) OVER ({_ALL} ROWS {WINDOW} PRECEDING))) AS fingerprint
    FROM (
        SELECT s.*, coalesce(journal_key, transcript_key, account, git->>'account') IS NOT NULL
            AS has_words
        FROM sessions AS s LEFT JOIN session_records ON key = record_key)
    WHERE has_words OR record_key IS NULL"""
_AHEAD = f"ROWS BETWEEN CURRENT ROW AND {WINDOW} FOLLOWING"
_NEEDED = f"""
    SELECT id, fingerprint, has_words, novelty.id IS NULL AS due
    FROM wanted LEFT JOIN novelty USING (id, fingerprint)
    QUALIFY bool_or(due) OVER ({_ALL} {_AHEAD}) OR bool_or(due) OVER ({_WORDED} {_AHEAD})"""


def compare_sessions(warehouse: Warehouse, workspace: Workspace, workers: WorkerPool) -> int:
    """Measure novelty where it is missing or out of date, and return for how many sessions."""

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
        rows = before + batch
        yield rows
        worded = [row for row in rows[:-WINDOW] if row["has_words"]][-WINDOW:]
        lacking = WINDOW - sum(row["has_words"] for row in rows[-WINDOW:])
        kept = worded[max(len(worded) - lacking, 0) :] + rows[-WINDOW:]
        before = [row | {"due": False} for row in kept]
