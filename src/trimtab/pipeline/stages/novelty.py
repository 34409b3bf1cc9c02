"""`novelty`: how much each session repeats those before it."""

from collections.abc import Iterable, Iterator
from functools import partial

from trimtab.grading.novelty import WINDOW
from trimtab.pipeline.novelty_rows import novelty_rows
from trimtab.pipeline.queries import WITH_INPUTS
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.pipeline.workers import spread
from trimtab.storage.json_values import Row
from trimtab.storage.schema import HASH, TEXT, Table
from trimtab.storage.warehouse import Warehouse

NAME = "novelty"
STRETCH = 6 * WINDOW
"""Sessions sent to a worker at once. Each stretch reads a window of the one before again."""

_IN_ORDER = "PARTITION BY not_steering ORDER BY time, id"
# A record alone has no words of its own.
_WANTED = f"""
    SELECT id, time, not_steering, digest(?::VARCHAR, id, bit_xor(digest(id, fingerprint))
        OVER ({_IN_ORDER} ROWS {WINDOW} PRECEDING)) AS fingerprint
    FROM sessions WHERE coalesce(journal_key, transcript_key) IS NOT NULL OR record_key IS NULL"""
_NEEDED = f"""
    SELECT id, fingerprint, novelty.id IS NULL AS due
    FROM wanted LEFT JOIN novelty USING (id, fingerprint)
    QUALIFY bool_or(due) OVER ({_IN_ORDER} ROWS BETWEEN CURRENT ROW AND {WINDOW} FOLLOWING)"""


def compare_sessions(warehouse: Warehouse, run: Run) -> Facts:
    warehouse.execute(f"CREATE OR REPLACE TEMP TABLE wanted AS {_WANTED}", run.versions[NAME])
    needed = warehouse.connection.sql(_NEEDED).df()
    with warehouse.transaction():
        warehouse.keep_only(NAME, "wanted", "id, fingerprint")
        if len(needed):
            query = f"FROM ({WITH_INPUTS}) ORDER BY not_steering, time, id"
            stretches = _overlapping(warehouse.stream(query, STRETCH, stale=needed))
            for rows in spread(partial(novelty_rows, run.settings), ([s] for s in stretches)):
                warehouse.insert(NAME, rows)
    return {"compared_now": int(needed["due"].sum())}


def _overlapping(batches: Iterable[list[Row]]) -> Iterator[list[Row]]:
    before: list[Row] = []
    for batch in batches:
        yield before + batch
        before = [row | {"due": False} for row in batch[-WINDOW:]]


STAGE = Stage(
    name=NAME,
    description="How much of each session is new, and which earlier one it most resembles.",
    group="grading",
    work=compare_sessions,
    deps=("sessions",),
    tables={NAME: Table({"id": TEXT, "novelty": TEXT, "fingerprint": HASH})},
    preview="""
        SELECT id, novelty->>'phrases' AS phrases, novelty->>'new_phrases' AS new_phrases,
               novelty->>'closest' AS closest
        FROM novelty JOIN sessions USING (id) ORDER BY time DESC LIMIT 10""",
)
