"""`judge_verdicts`: what the judge makes of each session, if one is configured."""

from collections.abc import Iterable
from functools import partial
from typing import Protocol

from trimtab.core.versions import digest
from trimtab.grading.describe import Opinion
from trimtab.grading.judge.digest import Digest
from trimtab.grading.judge.judging import Round
from trimtab.grading.judge.verdicts import carry_verdicts, read_verdicts
from trimtab.pipeline.derived import refresh
from trimtab.pipeline.judge_queue import waiting_digests
from trimtab.pipeline.queries import WITH_INPUTS
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.session_rows import key_rows
from trimtab.pipeline.stage import Stage
from trimtab.pipeline.targets import match_targets
from trimtab.storage.rows import columns_of
from trimtab.storage.schema import HASH, TEXT, Table
from trimtab.storage.warehouse import Warehouse

NAME = "judge_verdicts"


class Judge(Protocol):
    def judge(self, digests: Iterable[Digest], run: Run) -> Round: ...


def collect_verdicts(warehouse: Warehouse, run: Run, judge: Judge) -> Facts:
    if not run.settings.judge.enabled:
        warehouse.execute(f"DELETE FROM {NAME}; DELETE FROM judge_keys")
        return {"judge": "off"}
    # Only sessions that steer are sent: the rest may be a person's own, or another project's.
    refresh(
        warehouse,
        "judge_keys",
        wanted="""
            SELECT id, digest(fingerprint, ?::VARCHAR) AS fingerprint FROM sessions
            WHERE settled AND not_steering IS NULL""",
        parameters=[run.versions[NAME]],
        inputs=WITH_INPUTS,
        build=partial(key_rows, run.settings),
    )
    _follow_new_keys(warehouse, run)
    known = read_verdicts(run.state, run.settings.judge)
    scored = {key for key, verdict in known.items() if verdict.score is not None}
    outcome = judge.judge(waiting_digests(warehouse, run, scored), run)
    run.refresh_by(outcome.retry_at)
    run.warnings += outcome.problems

    verdicts = read_verdicts(run.state, run.settings.judge)
    opinions = {
        id: Opinion(v.judge, v.score, v.reason, v.failure, v.category)
        for id, key in warehouse.pairs("SELECT id, content_key FROM judge_keys").items()
        if (v := verdicts.get(key))
    }
    warehouse.replace(NAME, [{"id": id, **opinion._asdict()} for id, opinion in opinions.items()])
    return {"judged_now": outcome.judged, "failed_now": outcome.failed}


def _follow_new_keys(warehouse: Warehouse, run: Run) -> None:
    """A session that is only read anew gets another key, which is no reason to pay again.

    That happens when the code changes, and to a journal's only entry when a second joins it.
    """
    reader = digest(run.grader_code, run.settings.inputs.timezone)
    former = """
        FROM former_keys WHERE content_key IS NOT NULL AND (reader IS DISTINCT FROM ? OR id IN (
            SELECT regexp_replace(id, '#[^#]*$', '') FROM judge_keys
            EXCEPT SELECT id FROM judge_keys))"""
    if ids := warehouse.column(f"SELECT id {former}", reader):
        match_targets(warehouse, run.workspace, ids)
        found = warehouse.pairs(
            f"""SELECT new.content_key, min(old.content_key) FROM ({former}) AS old
                JOIN meant ON target = old.id JOIN judge_keys AS new ON new.id = meant.id
                WHERE new.content_key IS NOT NULL GROUP BY 1""",
            reader,
        )
        carry_verdicts(run.state, found)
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


STAGE = Stage(
    name=NAME,
    description=(
        "An LLM judge's score for each session, paid for once. Empty until a judge is configured."
    ),
    group="grading",
    work=collect_verdicts,
    deps=("classifications",),
    tables={
        NAME: Table({"id": TEXT, **columns_of(Opinion)}),
        "judge_keys": Table(
            {
                "id": TEXT,
                "content_key": TEXT,
                "title": TEXT,
                "is_bare": "BOOLEAN",
                "fingerprint": HASH,
            }
        ),
        "former_keys": Table({"id": TEXT, "content_key": TEXT, "reader": TEXT}, retained=True),
    },
    resources=("judge",),
)
