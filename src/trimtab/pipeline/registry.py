"""Every stage. To add one, write its module in `stages/` and name it here."""

from importlib import import_module

from trimtab.pipeline.stage import Stage
from trimtab.storage.schema import Table

_NAMES = (
    "raw_journals",
    "journal_sections",
    "commits",
    "entry_commits",
    "session_records",
    "transcripts",
    "session_health",
    "sessions",
    "novelty",
    "classifications",
    "ratings",
    "judge_verdicts",
    "grades",
    "alerts",
    "category_means",
    "tasks",
    "steering_weights",
    "diversity",
    "friction",
    "pr_queue",
    "problems",
    "changes",
    "recommendation",
    "report",
)

STAGES: dict[str, Stage] = {
    name: import_module(f"trimtab.pipeline.stages.{name}").STAGE for name in _NAMES
}


def declared_tables() -> dict[str, Table]:
    return {name: table for stage in STAGES.values() for name, table in stage.tables.items()}


def leading_to(name: str) -> list[str]:
    """A stage, and all that it depends on."""
    return sorted({name}.union(*map(leading_to, STAGES[name].deps)))
