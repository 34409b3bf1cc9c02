"""`changes`: each change to the agent's instructions or model, and what followed it."""

from trimtab.insights.change import Change, is_instruction, model_changes
from trimtab.insights.experiments import assess_changes
from trimtab.pipeline.queries import sound_history
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.state import write_document
from trimtab.storage.warehouse import Warehouse

NAME = "changes"
MAX_LISTED = 500
MAX_PATHS = 10


def judge_changes(warehouse: Warehouse, run: Run) -> Facts:
    sessions = sound_history(warehouse, run)
    found = _instruction_changes(warehouse, run) + model_changes(sessions)
    changes = assess_changes(found, sessions)[:MAX_LISTED]
    warehouse.put(NAME, list[Change], changes)
    write_document(run.state.changes, {NAME: [c.model_dump(mode="json") for c in changes]})
    return {NAME: len(found), "with_a_verdict": sum(c.verdict != "unclear" for c in changes)}


def _instruction_changes(warehouse: Warehouse, run: Run) -> list[Change]:
    further = run.settings.changes.instructions
    paths = warehouse.column("SELECT DISTINCT unnest(paths) FROM commits")
    warehouse.as_view("instructions", path=(p for p in paths if is_instruction(p, further)))
    rows = warehouse.rows(
        f"""SELECT id AS commit, subject AS title, time,
                   list(path ORDER BY path)[:{MAX_PATHS}] AS paths
            FROM (SELECT id, subject, time, unnest(paths) AS path FROM commits WHERE time <= ?)
            SEMI JOIN instructions USING (path) GROUP BY ALL ORDER BY id""",
        run.now,
    )
    return [Change(kind="instructions", **row) for row in rows]


STAGE = Stage(
    name=NAME,
    description="Grades and cost before and after each change of instructions or model.",
    group="steering",
    work=judge_changes,
    deps=("commits", "alerts"),
    documents=(NAME,),
    settings=("changes",),
    kind="json",
)
