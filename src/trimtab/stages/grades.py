"""`grades`: one finished row for each session, and the snapshot that readers use."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from trimtab.stages.derived import refresh
from trimtab.stages.provenance import stage_version
from trimtab.stages.run import Facts, Run
from trimtab.stages.session_rows import grade_rows
from trimtab.stages.sessions import WITH_INPUTS
from trimtab.stages.steering import history
from trimtab.warehouse.rows import in_utc
from trimtab.warehouse.snapshot import export_snapshot
from trimtab.warehouse.store import Warehouse

STAGE = "grades"


def grade_sessions(warehouse: Warehouse, run: Run) -> Facts:
    version = stage_version(STAGE, run)
    built = refresh(
        warehouse,
        STAGE,
        wanted="""
            SELECT id, hash(s.source, settled, label, judge_score) AS source,
                   hash(s.source, s.fingerprint, c.fingerprint, judge, judge_score, judge_failure,
                        ?::VARCHAR) AS fingerprint
            FROM sessions AS s JOIN classifications AS c USING (id)
            LEFT JOIN judge_verdicts USING (id)""",
        parameters=[version],
        inputs=f"""
            SELECT i.*, c.* EXCLUDE (id, fingerprint), v.* EXCLUDE (id) FROM ({WITH_INPUTS}) AS i
            JOIN classifications AS c USING (id) LEFT JOIN judge_verdicts AS v USING (id)""",
        build=partial(grade_rows, run.settings, version),
    )
    with in_utc(warehouse.connection.cursor()) as connection, ThreadPoolExecutor(1) as thread:
        exported = thread.submit(export_snapshot, connection, STAGE, run.state.snapshot)
        history(warehouse, run)  # The next stages need it, and DuckDB leaves this core free.
        exported.result()
    [totals] = warehouse.rows(
        f"SELECT count(grade) AS graded, round(avg(grade), 3) AS mean_grade FROM {STAGE}"
    )
    return {"graded_now": built, **totals, "grader_version": version}
