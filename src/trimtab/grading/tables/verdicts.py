"""Runs the judge on the waiting sessions, and updates the `judge_verdicts` table."""

from collections.abc import Callable, Iterable
from functools import partial

from trimtab.core.versions import GRADER, code_version, digest
from trimtab.core.worker_pool import WorkerPool
from trimtab.grading.describe import Opinion
from trimtab.grading.judge.digest import Digest
from trimtab.grading.judge.judging import Round
from trimtab.grading.judge.verdicts import Verdict, carry_verdicts, read_verdicts
from trimtab.grading.tables.judge_queue import waiting_digests
from trimtab.grading.tables.queries import WITH_INPUTS
from trimtab.grading.tables.rows import key_rows
from trimtab.grading.tables.targets import match_targets, warn_of_replaced, warn_of_unmatched
from trimtab.inputs.workspace import Workspace
from trimtab.storage.incremental import in_workers, update_rows
from trimtab.storage.json_values import Row
from trimtab.storage.warehouse import Warehouse

# Only sessions that count towards the advice are sent to the judge. The rest may be a person's own,
# or another project's.
_WANTED = """
    SELECT id, digest(fingerprint, ?::VARCHAR) AS fingerprint FROM sessions
    WHERE settled AND not_steering IS NULL"""
_READ_ANEW = """(
    FROM former_keys WHERE content_key IS NOT NULL AND (reader IS DISTINCT FROM ? OR id IN (
        SELECT regexp_replace(id, '#[^#]*$', '') FROM judge_keys
        EXCEPT SELECT id FROM judge_keys)))"""
# A session's own former key comes before those of the sessions that were joined to it.
_MOVES = f"""
    SELECT old.id, old.content_key AS old_key, meant.id AS new_id, new.content_key AS new_key,
           counted.id IS NOT NULL AS has_counted
    FROM {_READ_ANEW} AS old
    LEFT JOIN (SELECT id FROM published_sessions EXCEPT SELECT id FROM sessions
               UNION SELECT id FROM judge_verdicts) AS counted ON counted.id = old.id
    LEFT JOIN meant ON target = old.id LEFT JOIN judge_keys AS new ON new.id = meant.id
    ORDER BY old.id IS DISTINCT FROM new_id, NOT has_counted, old.id"""


def collect_verdicts(
    warehouse: Warehouse,
    workspace: Workspace,
    workers: WorkerPool,
    judge: Callable[[Iterable[Digest]], Round],
) -> Round:
    state, settings = workspace.state, workspace.settings
    if not settings.judge.enabled:
        warehouse.execute("DELETE FROM judge_verdicts; DELETE FROM judge_keys")
        return Round()
    keys = in_workers(warehouse, workers, WITH_INPUTS, partial(key_rows, settings))
    update_rows(warehouse, "judge_keys", _WANTED, workspace.version, build=keys)
    _follow_new_keys(warehouse, workspace)
    outcome = judge(waiting_digests(warehouse, workspace, _scored(workspace)))
    warehouse.build.refresh_by(outcome.retry_at)
    warehouse.build.warnings += outcome.problems

    verdicts = read_verdicts(state, settings.judge)
    rows = [
        {"id": id, **Opinion(v.judge, v.score, v.reason, v.failure, v.category)._asdict()}
        for id, key in warehouse.pairs("SELECT id, content_key FROM judge_keys").items()
        if (v := verdicts.get(key))
    ]
    warehouse.replace("judge_verdicts", rows)
    return outcome


def _follow_new_keys(warehouse: Warehouse, workspace: Workspace) -> None:
    """Carry verdicts over to sessions whose content key changed, so that none is paid for twice.

    An unchanged session can get a new key when Trimtab's code changes, or when it was a journal's
    only entry and a second is added.
    """
    reader = digest(code_version(*GRADER), workspace.settings.inputs.timezone)
    if ids := warehouse.column(f"SELECT id FROM {_READ_ANEW}", reader):
        unmatched = match_targets(warehouse, workspace.root, ids)
        moves = warehouse.rows(_MOVES, reader)
        scored = _scored(workspace)
        # Of sessions that were joined, the first that has a score gives the verdict.
        moves.sort(key=lambda move: move["old_key"] not in scored)
        found = {move["new_key"]: move["old_key"] for move in reversed(moves) if move["new_key"]}
        carry_verdicts(workspace.state, found)
        _warn_of_dropped(warehouse, _scored(workspace), moves, set(unmatched))
        warehouse.execute(
            "DELETE FROM former_keys "
            "WHERE id IN (SELECT target FROM meant JOIN judge_keys USING (id))"
        )
    warehouse.execute(
        """MERGE INTO former_keys AS old
           USING (SELECT id, content_key, ? AS reader FROM judge_keys) AS new USING (id)
           WHEN MATCHED AND (old.content_key, old.reader)
               IS DISTINCT FROM (new.content_key, new.reader) THEN UPDATE
           WHEN NOT MATCHED THEN INSERT""",
        reader,
    )


def _scored(workspace: Workspace) -> dict[str, Verdict]:
    verdicts = read_verdicts(workspace.state, workspace.settings.judge)
    return {key: verdict for key, verdict in verdicts.items() if verdict.score is not None}


def _warn_of_dropped(
    warehouse: Warehouse, scored: dict[str, Verdict], moves: list[Row], unmatched: set[str]
) -> None:
    """Warn about each verdict that counted in the last run, and does not in this one."""
    keys = set(warehouse.column("SELECT content_key FROM judge_keys")) & scored.keys()
    dropped = scored.keys() - keys - {scored[key].carried_from for key in keys}
    moves = [move for move in moves if move["has_counted"] and move["old_key"] in dropped]
    # A session that this run only hides, as `--as-of` does, gets neither warning.
    unplaced = [
        it["id"] for it in moves if it["id"] in unmatched or (it["new_id"] and not it["new_key"])
    ]
    warn_of_unmatched(warehouse, "verdict", unplaced)
    joined = {it["id"]: it["new_id"] for it in moves if it["new_key"] and it["new_id"] != it["id"]}
    warn_of_replaced(warehouse, "verdict", joined)
