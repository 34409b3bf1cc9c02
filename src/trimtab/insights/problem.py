"""Something that keeps going wrong, session after session."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, computed_field
from pydantic_core import to_jsonable_python

from trimtab.state import StateDir, read_document, write_document

ProblemKind = Literal[
    "failure",
    "blocker",
    "stuck_task",
    "loop",
    "rework",
    "sweep",
    "repeated_line",
    "copies",
    "failing_agent",
]


class Quote(BaseModel):
    text: str
    """Word for word, but redacted and cut to one short line."""
    source: str
    """A commit's hash, a file's path with `:line` if that is known, or a session's id."""


class Problem(BaseModel):
    id: str = ""
    """Short, and the same from run to run."""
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
    needs: Literal["owner", "agent"] = "agent"
    """Who can put it right."""
    quotes: list[Quote] = []
    """What shows it, the newest first."""
    tasks: list[str] = []
    """The ids of the tasks that it concerns."""
    categories: list[str] = []
    """The kinds of work in which it mostly occurs."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def fix(self) -> str:
        return self.action


def publish_problems(state: StateDir, current: list[Problem], stopped: list[Problem]) -> None:
    write_document(state.problems, to_jsonable_python({"problems": current, "stopped": stopped}))


def published_problems(state: StateDir, *, stopped: bool = False) -> list[Problem]:
    """The worst first."""
    rows = (read_document(state.problems) or {}).get("stopped" if stopped else "problems", [])
    return [Problem.model_validate(row) for row in rows]
