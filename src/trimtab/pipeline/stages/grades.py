"""`grades`: one finished row for each session, and the snapshot that readers use."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from trimtab.grading.grader import Grader
from trimtab.pipeline.correcting import correct_grades
from trimtab.pipeline.derived import refresh
from trimtab.pipeline.gate.losses import total_loss
from trimtab.pipeline.queries import WITH_INPUTS, history
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.session_rows import grade_rows
from trimtab.pipeline.stage import Stage
from trimtab.storage.rows import in_utc
from trimtab.storage.schema import HASH, Table
from trimtab.storage.snapshot import SESSION_COLUMNS, export_snapshot
from trimtab.storage.warehouse import Warehouse

NAME = "grades"


def grade_sessions(warehouse: Warehouse, run: Run) -> Facts:
    version = run.versions[NAME]
    built = refresh(
        warehouse,
        NAME,
        wanted="""
            SELECT id, digest(s.source, settled, coalesce(rating, label), judge_score)
                       AS source,
                   digest(s.source, s.fingerprint, c.fingerprint, judge, judge_score,
                          judge_failure, judge_category, rating, novelty, ?::VARCHAR) AS fingerprint
            FROM sessions AS s JOIN classifications AS c USING (id)
            LEFT JOIN judge_verdicts USING (id) LEFT JOIN ratings USING (id)
            LEFT JOIN novelty USING (id)""",
        parameters=[version],
        inputs=f"""
            SELECT i.*, c.* EXCLUDE (id, fingerprint), v.* EXCLUDE (id), rating, novelty
            FROM ({WITH_INPUTS}) AS i JOIN classifications AS c USING (id)
            LEFT JOIN judge_verdicts AS v USING (id) LEFT JOIN ratings USING (id)
            LEFT JOIN novelty USING (id)""",
        build=partial(grade_rows, Grader(run.settings, version=version)),
    )
    correct_grades(warehouse, run)
    if not total_loss(warehouse, run):  # The last good advice keeps its sessions too.
        _export(warehouse, run)
    [totals] = warehouse.rows(
        f"SELECT count(grade) AS graded, round(avg(grade), 3) AS mean_grade FROM {NAME}"
    )
    return {"graded_now": built, **totals, "grader_version": version}


def _export(warehouse: Warehouse, run: Run) -> None:
    with in_utc(warehouse.connection.cursor()) as connection, ThreadPoolExecutor(1) as thread:
        exported = thread.submit(export_snapshot, connection, NAME, run.state.snapshot)
        history(warehouse, run)  # The next stages need it, and DuckDB leaves this core free.
        exported.result()


STAGE = Stage(
    name=NAME,
    description=(
        "Each session's grade from 0 to 1, with its parts, source and reasons, or why it has none."
    ),
    group="grading",
    work=grade_sessions,
    deps=("classifications", "novelty", "judge_verdicts", "ratings"),
    tables={NAME: Table({**SESSION_COLUMNS, "source": HASH, "fingerprint": HASH})},
    documents=("lessons",),
    settings=("cost", "grading", "categories.aliases"),
    preview="SELECT id, title, category, grade, kind FROM grades ORDER BY time DESC LIMIT 10",
)
