"""A change to the fleet's instructions or model, and the detection of changes of model."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from trimtab.core.session import Session
from trimtab.core.text import plural
from trimtab.state import StateDir, read_document, write_document

CLOSE = 30
"""Changes with fewer graded sessions between them cannot be told apart, and form a group."""
FEW_CHANGES = 3
"""In a group with more changes than this, an effect cannot be attributed to any one of them."""
STRETCH = 20
STRAYS = 3
"""How many of the `STRETCH` sessions on each side of a change of model may be exceptions."""


class FileChange(BaseModel):
    path: str
    status: Literal["created", "edited", "deleted"]
    sentences_added: int | None = None
    sentences_removed: int | None = None
    """Both counts are None if the file's text could not be read."""
    added: list[str] = []
    removed: list[str] = []
    """`added` and `removed` have the first few such sentences, redacted and shortened."""

    @property
    def summary(self) -> str:
        if self.sentences_added is None:
            return f"{self.status}; its text could not be read"
        if self.status != "edited":
            count = self.sentences_added or self.sentences_removed or 0
            return f"{self.status}, {plural(count, 'sentence')}"
        counts = {"added": self.sentences_added, "removed": self.sentences_removed}
        parts = [f"{plural(count, 'sentence')} {verb}" for verb, count in counts.items() if count]
        return ", ".join(parts) or "only layout, order or a credential changed"


class ProblemOutcome(BaseModel):
    """A problem that stopped after a change, or continued despite a change that addressed it."""

    id: str
    title: str
    stopped: bool
    sessions_before: int
    sessions_after: int
    """Both counts cover the sessions that could have hit the problem, since it first occurred."""
    occurrences_before: int
    occurrences_after: int
    mention: str | None = None
    """The added or removed sentence that is about the problem. None if only timing links them."""
    observation: str


class Change(BaseModel):
    title: str
    """The commit's subject, or the names of the old and the new model."""
    time: datetime
    kind: Literal["instructions", "model"]
    commit: str | None = None
    paths: list[str] = []
    files: list[FileChange] = []
    """What happened to each of `paths`."""
    file_count: int = 0
    """How many instruction files it changed. `paths` has the first ten."""
    subject: dict[str, str] = {}
    """The harness or category that it concerns. Empty for the whole fleet."""
    verdict: Literal["better", "worse", "unclear"] = "unclear"
    effect: float | None = None
    """The average grade after the change minus the average before it, for similar sessions."""
    interval: tuple[float, float] | None = None
    cost_effect: float | None = None
    """The average cost of a session after the change minus the average before it, in dollars."""
    cost_interval: tuple[float, float] | None = None
    sessions_before: int = 0
    sessions_after: int = 0
    group: int = 0
    """Changes with the same number came close together, and share their verdict."""
    group_size: int = 1
    observation: str = ""
    problems: list[ProblemOutcome] = []

    def applies_to(self, session: Session) -> bool:
        return all(getattr(session, key) == name for key, name in self.subject.items())

    def was_made_by(self, session: Session) -> bool:
        return bool(self.commit) and str(self.commit).startswith(session.commit_ids)


def publish_changes(state: StateDir, changes: list[Change]) -> None:
    write_document(state.changes, {"changes": [each.model_dump(mode="json") for each in changes]})


def published_changes(state: StateDir) -> list[Change]:
    """The changes that the last run published, newest first."""
    rows = (read_document(state.changes) or {}).get("changes", [])
    return [Change.model_validate(row) for row in rows]


def model_changes(sessions: Sequence[Session]) -> list[Change]:
    """The points at which one model replaced another. Models that alternate do not count.

    The whole fleet is checked first, then each harness, then each category.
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
