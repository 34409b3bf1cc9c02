"""`judge_verdicts`: what the judge makes of each session, if one is configured."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Protocol

from trimtab.grading.describe import Opinion
from trimtab.grading.judge.digest import Digest
from trimtab.grading.judge.judging import Round
from trimtab.grading.judge.verdicts import read_verdicts
from trimtab.pipeline.derived import refresh
from trimtab.pipeline.queries import WITH_INPUTS
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.session_rows import digest_rows
from trimtab.pipeline.stage import Stage
from trimtab.storage.json_values import from_json
from trimtab.storage.rows import columns_of
from trimtab.storage.schema import HASH, TEXT, Table
from trimtab.storage.warehouse import Warehouse

NAME = "judge_verdicts"


class Judge(Protocol):
    def judge(self, digests: Iterable[Digest], run: Run) -> Round: ...


def collect_verdicts(warehouse: Warehouse, run: Run, judge: Judge) -> Facts:
    if not run.settings.judge.enabled:
        warehouse.execute(f"DELETE FROM {NAME}; DELETE FROM judge_digests")
        return {"judge": "off"}
    # Only sessions that steer are sent: the rest may be a person's own, or another project's.
    refresh(
        warehouse,
        "judge_digests",
        wanted="""
            SELECT id, category, hash(s.fingerprint, category, ?::VARCHAR) AS fingerprint
            FROM sessions AS s JOIN classifications USING (id)
            WHERE settled AND not_steering IS NULL""",
        parameters=[run.versions[NAME]],
        inputs=WITH_INPUTS,
        build=partial(digest_rows, run.settings),
    )
    outcome = judge.judge(_newest_first(warehouse), run)
    run.refresh_by(outcome.retry_at)
    run.warnings += outcome.problems

    verdicts = read_verdicts(run.state, run.settings.judge)
    keys = warehouse.pairs("SELECT id, content_key FROM judge_digests")
    warehouse.replace(
        NAME,
        [
            {
                "id": session_id,
                "judge": verdict.judge,
                "judge_score": verdict.score,
                "judge_reason": verdict.reason,
                "judge_failure": verdict.failure,
                "judge_category": verdict.category,
            }
            for session_id, key in keys.items()
            if (verdict := verdicts.get(key))
        ],
    )
    return {"judged_now": outcome.judged, "failed_now": outcome.failed}


def _newest_first(warehouse: Warehouse) -> Iterator[Digest]:
    query = """
        SELECT digest FROM judge_digests JOIN sessions USING (id)
        WHERE digest IS NOT NULL ORDER BY time DESC, id"""
    for batch in warehouse.stream(query):
        yield from filter(None, (from_json(Digest, row["digest"]) for row in batch))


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
        "judge_digests": Table(
            {"id": TEXT, "content_key": TEXT, "digest": TEXT, "fingerprint": HASH}
        ),
    },
    resources=("judge",),
)
