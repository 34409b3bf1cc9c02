"""The model of a recurring problem, and the state file in which problems are published."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, computed_field
from pydantic_core import to_jsonable_python

from trimtab.core.text import plural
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
    "review",
]
OBSTACLES = ("failure", "blocker")
"""The kinds of problem that block work. The other kinds waste work."""


class Quote(BaseModel):
    text: str
    """Word for word, but redacted and cut to one short line."""
    source: str
    """A commit's hash, `hash:path` for a line that it added, `path:line`, or a session's id."""


class Problem(BaseModel):
    id: str = ""
    """A short id that stays the same from run to run."""
    kind: ProblemKind
    title: str
    session_count: int
    """How many sessions show the problem. 0 if it is seen only in commits or files."""
    times_by_scripts: int = 0
    """How many commits outside any session show it."""
    session_ids: list[str]
    """The sessions that show the problem, oldest first."""
    cost_usd: float | None = None
    """Those sessions' whole cost, not only what the problem wasted. None if no cost is known."""
    first_seen: datetime
    last_seen: datetime
    example: str
    """One short line from the sessions themselves, redacted."""
    action: str
    """What to try."""
    needs: Literal["owner", "agent"] = "agent"
    """Who can fix the problem."""
    quotes: list[Quote] = []
    """Quotations that show the problem, the most common wording first."""
    tasks: list[str] = []
    """The ids of the tasks that it concerns."""
    categories: list[str] = []
    """The kinds of work in which it mostly occurs."""
    found_by: Literal["rule", "model"] = "rule"
    """With `model`, the title and the fix are a model's words."""
    model_says: list[str] = []
    """What a model's review said about this problem, if a rule found it first."""
    unconfirmed: bool = False
    """True if the last review was shown this problem, and did not list it as a real one."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def fix(self) -> str:
        return self.action

    @property
    def evidence(self) -> list[Quote]:
        """Its quotations, or else its example."""
        return self.quotes or [Quote(text=self.example, source="".join(self.session_ids[-1:]))]

    @property
    def extent(self) -> str:
        counts = {"session": self.session_count, "automatic commit": self.times_by_scripts}
        seen = [plural(count, name) for name, count in counts.items() if count]
        return " and ".join(seen[::-1]) or "Seen only in commits or files"

    @property
    def best_advice(self) -> str:
        """The review's advice if there is any, or else the rule's generic fix for this kind."""
        said = self.model_says
        return f"A model's review says: {said[0]}" if said else f"Fix: {self.action}"

    @property
    def whom_it_needs(self) -> str:
        whom = "Only you can fix it." if self.needs == "owner" else "An agent can fix it."
        return whom + " A model's review did not confirm it." * self.unconfirmed


def publish_problems(
    state: StateDir, current: list[Problem], stopped: list[Problem], looked_at: str = ""
) -> None:
    document = {"problems": current, "stopped": stopped, "looked_at": looked_at}
    write_document(state.problems, to_jsonable_python(document))


def nothing_found(state: StateDir) -> str:
    """What to say in place of an empty list."""
    looked_at = str((read_document(state.problems) or {}).get("looked_at", ""))
    more = "`trimtab review` asks a model, which can see problems that repetition does not show."
    return " ".join(filter(None, ["No recurring problem was found.", looked_at, more]))


def published_problems(state: StateDir, *, stopped: bool = False) -> list[Problem]:
    """The current (or the stopped) problems that the last run published, worst first."""
    rows = (read_document(state.problems) or {}).get("stopped" if stopped else "problems", [])
    return [Problem.model_validate(row) for row in rows]
