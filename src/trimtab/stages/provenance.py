"""Which code and settings each stage depends on, and which its stored result was built with."""

from collections.abc import Iterable
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

from pydantic_core import to_json

from trimtab.stages.run import Run
from trimtab.survey import digest
from trimtab.versions import code_version

if TYPE_CHECKING:
    from trimtab.warehouse.store import Warehouse


class Recipe(NamedTuple):
    code: tuple[str, ...]
    settings: tuple[str, ...] = ()


_READING = ("files.py", "text.py", "times.py", "redaction.py", "evidence.py", "stages/names.py")
_JUDGING = (
    "grading",
    "classification",
    "journals",
    "records",
    "taxonomy.py",
    "stages/session_rows.py",
)
_ZONE = ("inputs.timezone",)

RECIPES = {
    "raw_journals": Recipe(("survey.py",)),
    "journal_sections": Recipe(
        ("journals", "front_matter.py", "stages/parsers.py", *_READING), _ZONE
    ),
    "session_records": Recipe(("records", "stages/records.py", *_READING), _ZONE),
    "transcripts": Recipe(("transcripts", "health", "stages/parsers.py", *_READING), _ZONE),
    "session_health": Recipe(
        ("transcripts", "health", "stages/health.py", "stages/health_rows.py"), ("health",)
    ),
    "sessions": Recipe(("stages/sessions.py", "stages/sessions.sql")),
    "classifications": Recipe(_JUDGING, ("classifier", "categories.aliases", "grading")),
    "judge_verdicts": Recipe(("judge", *_JUDGING)),
    "grades": Recipe(_JUDGING, ("grading", "categories.aliases")),
    "alerts": Recipe(("alerts",), ("alerts",)),
    "category_means": Recipe(("steering",), ("steering",)),
    "steering_weights": Recipe(("steering",), ("steering",)),
    "diversity": Recipe(("steering",), ("steering", "categories")),
    "friction": Recipe(("selector/friction.py",)),
    "tasks": Recipe(("selector/tasks.py", "classification")),
    "pr_queue": Recipe(("selector/pr_queue.py",)),
    "recommendation": Recipe(("selector", "publishing")),
    "report": Recipe(("report",)),
}

Lineage = dict[str, str]
"""The version of every stage that went into a result."""


def stage_version(stage: str, run: Run) -> str:
    recipe = RECIPES[stage]
    values = [reduce(getattr, key.split("."), run.settings) for key in recipe.settings]
    return digest(code_version(*recipe.code), str(run.workspace), to_json(values).decode())


def record_lineage(warehouse: "Warehouse", run: Run, stage: str, upstream: Iterable[str]) -> None:
    lineage = {stage: stage_version(stage, run)}
    for name in upstream:
        for ancestor, version in _lineage_of(warehouse, name).items():
            # Two versions of one ancestor cannot both be the live one.
            lineage[ancestor] = version if lineage.get(ancestor, version) == version else "mixed"
    warehouse.put(f"lineage:{stage}", Lineage, lineage)


def outdated_stages(warehouse: "Warehouse", run: Run, upstream: Iterable[str]) -> list[str]:
    """Stages whose part in these results is missing, or came from other code or settings."""
    built = {item for name in upstream for item in _lineage_of(warehouse, name).items()}
    outdated = {stage for stage, version in built if version != stage_version(stage, run)}
    return [stage for stage in RECIPES if stage in outdated]


def _lineage_of(warehouse: "Warehouse", stage: str) -> Lineage:
    return warehouse.get(f"lineage:{stage}", Lineage) or {stage: "never built"}
