"""A change to how the fleet is run, and what was seen after it."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from trimtab.state import StateDir, read_document, write_document


class Change(BaseModel):
    title: str
    """A commit's subject, or the models."""
    time: datetime
    kind: Literal["instructions", "model"]
    commit: str | None = None
    paths: list[str] = []
    subject: dict[str, str] = {}
    """The harness or category that it concerns. Empty for the whole fleet."""
    verdict: Literal["better", "worse", "unclear"] = "unclear"
    effect: float | None = None
    """The grade after, less the grade before, for like work."""
    interval: tuple[float, float] | None = None
    cost_effect: float | None = None
    """The same in dollars a session."""
    cost_interval: tuple[float, float] | None = None
    sessions_before: int = 0
    sessions_after: int = 0
    group: int = 0
    """Changes with the same number came close together, and were judged as one."""
    group_size: int = 1
    observation: str = ""


def publish_changes(state: StateDir, changes: list[Change]) -> None:
    write_document(state.changes, {"changes": [each.model_dump(mode="json") for each in changes]})


def published_changes(state: StateDir) -> list[Change]:
    """The newest first."""
    rows = (read_document(state.changes) or {}).get("changes", [])
    return [Change.model_validate(row) for row in rows]
