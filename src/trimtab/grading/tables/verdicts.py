"""What the judge makes of each session."""

from collections.abc import Callable, Iterable
from functools import partial

from trimtab.core.versions import GRADER, code_version, digest
from trimtab.core.worker_pool import WorkerPool
from trimtab.grading.describe import Opinion
from trimtab.grading.judge.digest import Digest
from trimtab.grading.judge.judging import Round
from trimtab.grading.judge.verdicts import carry_verdicts, read_verdicts
from trimtab.grading.tables.judge_queue import waiting_digests
from trimtab.grading.tables.queries import WITH_INPUTS
from trimtab.grading.tables.rows import key_rows
from trimtab.grading.tables.targets import match_targets, warn_of_unmatched
from trimtab.inputs.workspace import Workspace
from trimtab.storage.incremental import in_workers, update_rows
from trimtab.storage.warehouse import Warehouse

# Only sessions that steer are sent: the rest may be a person's own, or another project's.
_WANTED = """
    SELECT id, digest(fingerprint, ?::VARCHAR) AS fingerprint FROM sessions
    WHERE settled AND not_steering IS NULL"""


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
    known = read_verdicts(state, settings.judge)
    scored = {key for key, verdict in known.items() if verdict.score is not None}
    outcome = judge(waiting_digests(warehouse, workspace, scored))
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
    """A session that is only read anew gets another key, which is no reason to pay again.

    That happens when the code changes, and to a journal's only entry when a second joins it.
    """
    reader = digest(code_version(*GRADER), workspace.settings.inputs.timezone)
    former = """
        FROM former_keys WHERE content_key IS NOT NULL AND (reader IS DISTINCT FROM ? OR id IN (
            SELECT regexp_replace(id, '#[^#]*$', '') FROM judge_keys
            EXCEPT SELECT id FROM judge_keys))"""
    if ids := warehouse.column(f"SELECT id {former}", reader):
        unplaced = match_targets(warehouse, workspace.root, ids)
        _warn_of_unplaced(warehouse, workspace, unplaced)
        found = warehouse.pairs(
            f"""SELECT new.content_key, min(old.content_key) FROM ({former}) AS old
                JOIN meant ON target = old.id JOIN judge_keys AS new ON new.id = meant.id
                WHERE new.content_key IS NOT NULL GROUP BY 1""",
            reader,
        )
        carry_verdicts(workspace.state, found)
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


def _warn_of_unplaced(warehouse: Warehouse, workspace: Workspace, ids: list[str]) -> None:
    """Only in the run in which their sessions go."""
    warehouse.as_view("unplaced", id=ids)
    keys = warehouse.pairs(
        "FROM (SELECT id, content_key FROM former_keys ANTI JOIN judge_keys USING (content_key)) "
        "SEMI JOIN unplaced USING (id) SEMI JOIN published_sessions USING (id) ORDER BY id"
    )
    verdicts = read_verdicts(workspace.state, workspace.settings.judge)
    warn_of_unmatched(warehouse, "verdict", [id for id, key in keys.items() if key in verdicts])
