"""Updates the `grades` table, then corrects it from similar sessions' ratings and verdicts."""

from collections.abc import Collection
from functools import partial

from trimtab.core.versions import GRADER, code_version, digest
from trimtab.core.worker_pool import WorkerPool
from trimtab.grading.audit import audit
from trimtab.grading.correction import (
    FEWEST_EXAMPLES,
    MAX_TEXT_CHARS,
    GradedCase,
    Likeness,
    corrections,
)
from trimtab.grading.grader import GRADER_SETTINGS, Grader
from trimtab.grading.ratings import asked_about
from trimtab.grading.tables.queries import WITH_INPUTS, steering_sessions
from trimtab.grading.tables.rows import grade_rows
from trimtab.inputs.workspace import Workspace
from trimtab.settings import Settings
from trimtab.storage.incremental import in_workers, update_rows
from trimtab.storage.status import GradeAudit
from trimtab.storage.warehouse import Warehouse

MAX_EXAMPLES = 1000
_WANTED = """
    SELECT id, digest(s.source, settled, coalesce(rating, label), judge_score) AS source,
           digest(s.source, s.fingerprint, c.fingerprint, judge, judge_score, judge_failure,
                  judge_category, rating, novelty, ?::VARCHAR) AS fingerprint
    FROM sessions AS s JOIN classifications AS c USING (id)
    LEFT JOIN judge_verdicts USING (id) LEFT JOIN ratings USING (id) LEFT JOIN novelty USING (id)"""
_INPUTS = f"""
    SELECT i.*, c.* EXCLUDE (id, fingerprint), v.* EXCLUDE (id), rating, novelty
    FROM ({WITH_INPUTS}) AS i JOIN classifications AS c USING (id)
    LEFT JOIN judge_verdicts AS v USING (id) LEFT JOIN ratings USING (id)
    LEFT JOIN novelty USING (id)"""
_REASON = "Corrected by "
_EXAMPLES = "grades WHERE grade_source IN ('rating', 'judge') AND evidence_grade IS NOT NULL"
_CASES = f"""
    SELECT id, left(concat_ws(
               ' ', g.title, entry ->> '$.sections[*].text', transcript ->> 'last_message',
               transcript ->> 'commands', record ->> 'deliverables'), {MAX_TEXT_CHARS}) AS text,
           kind, evidence_grade AS own, grade_source AS source, grade
    FROM ((FROM {_EXAMPLES} ORDER BY rating IS NULL, time DESC, id LIMIT {MAX_EXAMPLES})
          UNION ALL
          (FROM grades WHERE grade_source NOT IN ('rating', 'recorded', 'judge')
               AND not_steering IS NULL AND NOT map_contains(grade_parts, 'harm')
           ORDER BY time DESC, id LIMIT ?)) AS g
    JOIN sessions AS s USING (id)
    LEFT JOIN session_records AS r ON r.key = s.record_key
    LEFT JOIN journal_sections AS j ON j.key = s.journal_key
    LEFT JOIN session_health AS h ON h.key = s.transcript_key
    ORDER BY id"""


def grade_sessions(warehouse: Warehouse, workspace: Workspace, workers: WorkerPool) -> int:
    """Grade the sessions that are new or changed, and return how many there were."""
    warehouse.cache.clear()
    settings = workspace.settings.model_dump_json(include=GRADER_SETTINGS)
    grader = Grader(workspace.settings, version=digest(code_version(*GRADER), settings))
    grade = partial(grade_rows, grader)
    build = in_workers(warehouse, workers, _INPUTS, grade)
    graded = update_rows(warehouse, "grades", _WANTED, workspace.version, build=build)
    _correct(warehouse, workspace)
    return graded


def read_cases(warehouse: Warehouse, newest: int, asked: Collection[str] = ()) -> list[GradedCase]:
    """The rated or judged sessions to learn from, plus the `newest` that Trimtab graded itself."""
    return [GradedCase(**row, asked=row["id"] in asked) for row in warehouse.rows(_CASES, newest)]


def audit_grades(warehouse: Warehouse, settings: Settings) -> GradeAudit:
    lessons = warehouse.column("SELECT lesson FROM lessons ORDER BY position")
    return audit(steering_sessions(warehouse, settings), lessons, settings.judge.enabled)


def _correct(warehouse: Warehouse, workspace: Workspace) -> None:
    changes: dict[str, float] = {}
    lessons: list[str] = []
    if warehouse.count(_EXAMPLES) >= FEWEST_EXAMPLES:
        cases = read_cases(
            warehouse, workspace.settings.steering.history, asked_about(workspace.state)
        )
        changes, learnt = corrections(cases, Likeness([case.text for case in cases]))
        lessons = list(map(str, learnt))
    warehouse.store("lessons", ({"lesson": lesson} for lesson in lessons))
    if not (changes or warehouse.count("grades WHERE correction <> 0")):
        return
    warehouse.as_view("corrections", id=changes, change=map(str, changes.values()))
    warehouse.execute(
        """UPDATE grades SET correction = change, grade = round(evidence_grade + change, 6),
               grade_reasons = list_filter(grade_reasons, lambda r: NOT starts_with(r, $1))
                   || if(change = 0, [], [format('{}{:+.2f}, {}', $1, change, $2)])
           FROM (SELECT id, coalesce(change::DOUBLE, 0) AS change
                 FROM grades LEFT JOIN corrections USING (id)) AS new
           WHERE grades.id = new.id AND correction <> change""",
        _REASON,
        "from the ratings and verdicts of similar sessions",
    )
