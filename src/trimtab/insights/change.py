"""A change to how the fleet is run, and how changes of model are found."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from trimtab.core.session import Session
from trimtab.state import StateDir, read_document, write_document

STRETCH = 20
STRAYS = 3
"""Sessions of a stretch that may be on the wrong side of the change."""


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
    """The mean grade after the change minus that before it, for similar sessions."""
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


def model_changes(sessions: Sequence[Session]) -> list[Change]:
    """Where one model took over from another: in the whole fleet, else a harness, else a lane.

    Models that take turns are not a change.
    """
    named = [session for session in sessions if session.model]
    if len({session.model for session in named}) < 2:
        return []
    found: list[tuple[str | None, Change]] = []
    for subject, members in _slices(named):
        for index in _takeovers([session.model for session in members]):
            before, first = members[index - STRETCH : index], members[index]
            if any(m == first.model and before[0].time <= c.time <= first.time for m, c in found):
                continue
            [(old, _)] = Counter(session.model for session in before).most_common(1)
            place = "".join(f" in {name}" for name in subject.values())
            title = f"Model{place}: {old} to {first.model}"
            change = Change(title=title, time=first.time, kind="model", subject=subject)
            found.append((first.model, change))
    return [change for _, change in found]


def _slices(sessions: list[Session]) -> Iterator[tuple[dict[str, str], list[Session]]]:
    yield {}, sessions
    for field in ("harness", "category"):
        members = defaultdict(list)
        for session in sessions:
            members[getattr(session, field)].append(session)
        yield from (({field: name}, group) for name, group in members.items() if name)


def _takeovers(models: list[str | None]) -> Iterator[int]:
    def fit(index: int) -> int:
        after, before = models[index : index + STRETCH], models[index - STRETCH : index]
        gained, had = after.count(models[index]), before.count(models[index])
        return gained - had if gained >= STRETCH - STRAYS and had <= STRAYS else 0

    fits = {i: fit(i) for i in range(STRETCH, len(models)) if models[i] != models[i - 1]}
    for index in (index for index, value in fits.items() if value):
        if max(range(index - STRETCH + 1, index + STRETCH), key=lambda i: fits.get(i, 0)) == index:
            yield index
