"""`grades`: one finished row for each session, and the snapshot that readers use."""

from trimtab.grading.category import Category
from trimtab.grading.describe import Opinion, describe_session
from trimtab.stages.provenance import stage_version
from trimtab.stages.run import Facts, Run
from trimtab.stages.sessions import WITH_INPUTS, as_joined
from trimtab.warehouse.snapshot import SESSION_COLUMNS, export_snapshot
from trimtab.warehouse.store import Row, Warehouse

STAGE = "grades"


def grade_sessions(warehouse: Warehouse, run: Run) -> Facts:
    version = stage_version(STAGE, run)

    def build(row: Row) -> list[Row]:
        category = Category(
            row["category"],
            row["secondary"],
            row["category_source"],
            row["confidence"],
            tuple(row["category_reasons"]),
        )
        opinion = Opinion(*(row[name] for name in Opinion._fields))
        session = describe_session(as_joined(row, run), category, opinion, run.settings, version)
        return [
            {name: getattr(session, name) for name in SESSION_COLUMNS} | {"source": row["source"]}
        ]

    built = warehouse.refresh(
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
        build=build,
    )
    export_snapshot(warehouse.connection, STAGE, run.state.snapshot)
    [totals] = warehouse.rows(
        f"SELECT count(grade) AS graded, round(avg(grade), 3) AS mean_grade FROM {STAGE}"
    )
    return {"graded_now": built, **totals, "grader_version": version}
