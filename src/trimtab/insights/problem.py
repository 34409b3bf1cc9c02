"""Something that keeps going wrong, session after session."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from trimtab.state import StateDir, read_document, write_document

ProblemKind = Literal["failure", "blocker", "stuck_task", "loop", "rework"]


class Problem(BaseModel):
    kind: ProblemKind
    title: str
    session_count: int
    session_ids: list[str]
    """Oldest first."""
    cost_usd: float | None = None
    """All that those sessions cost, not only what the problem wasted. None if none has a cost."""
    first_seen: datetime
    last_seen: datetime
    example: str
    """One short line from the sessions themselves, redacted."""
    action: str
    """What to try."""
    tasks: list[str] = []
    """The ids of the tasks that it concerns."""
    categories: list[str] = []
    """The kinds of work in which it mostly occurs."""


def publish_problems(state: StateDir, current: list[Problem], stopped: list[Problem]) -> None:
    write_document(state.problems, to_jsonable_python({"problems": current, "stopped": stopped}))


def published_problems(state: StateDir, *, stopped: bool = False) -> list[Problem]:
    """The worst first."""
    rows = (read_document(state.problems) or {}).get("stopped" if stopped else "problems", [])
    return [Problem.model_validate(row) for row in rows]
