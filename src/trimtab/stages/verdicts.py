"""`judge_verdicts`: what the judge makes of each session, if one is configured."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from trimtab.judge.digest import Digest
from trimtab.judge.judging import Round
from trimtab.judge.verdicts import read_verdicts
from trimtab.stages.derived import refresh
from trimtab.stages.provenance import stage_version
from trimtab.stages.run import Facts, Run
from trimtab.stages.session_rows import digest_rows
from trimtab.stages.sessions import WITH_INPUTS
from trimtab.warehouse.documents import from_json
from trimtab.warehouse.store import Warehouse

STAGE = "judge_verdicts"


def collect_verdicts(
    warehouse: Warehouse, run: Run, judge: Callable[[Iterable[Digest], Run], Round]
) -> Facts:
    if not run.settings.judge.enabled:
        warehouse.execute(f"DELETE FROM {STAGE}; DELETE FROM judge_digests")
        return {"judge": "off"}
    # Only sessions that steer are sent: the rest may be a person's own, or another project's.
    refresh(
        warehouse,
        "judge_digests",
        wanted="""
            SELECT id, category, hash(s.fingerprint, category, ?::VARCHAR) AS fingerprint
            FROM sessions AS s JOIN classifications USING (id)
            WHERE settled AND not_steering IS NULL""",
        parameters=[stage_version(STAGE, run)],
        inputs=WITH_INPUTS,
        build=partial(digest_rows, run.settings),
    )
    outcome = judge(_newest_first(warehouse), run)
    run.refresh_by(outcome.retry_at)
    run.warnings += outcome.problems

    verdicts = read_verdicts(run.state, run.settings.judge)
    keys = warehouse.pairs("SELECT id, content_key FROM judge_digests")
    warehouse.replace(
        STAGE,
        [
            {
                "id": session_id,
                "judge": verdict.judge,
                "judge_score": verdict.score,
                "judge_reason": verdict.reason,
                "judge_failure": verdict.failure,
                "suggested_category": verdict.category,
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
