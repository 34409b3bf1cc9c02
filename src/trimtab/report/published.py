"""What the last run published. Any of its files may be missing or damaged."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ValidationError

from trimtab.insights.change import Change, published_changes
from trimtab.insights.problem import OBSTACLES, Problem, published_problems
from trimtab.recommendation import Recommendation
from trimtab.state import StateDir, read_document
from trimtab.storage.status import Hold, RunStatus

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Published:
    advice: Recommendation | None
    status: RunStatus | None
    problems: list[Problem]
    stopped: list[Problem]
    changes: list[Change]
    damaged: list[str]
    """The names of the files that could not be read."""

    @classmethod
    def read(cls, state: StateDir) -> Self:
        damaged: list[str] = []
        return cls(
            _read(state.recommendation, Recommendation, damaged),
            _read(state.status, RunStatus, damaged),
            _read_list(published_problems, state, state.problems, damaged),
            _read_list(partial(published_problems, stopped=True), state, state.problems, []),
            _read_list(published_changes, state, state.changes, damaged),
            damaged,
        )

    @property
    def document(self) -> dict[str, Any] | None:
        """The advice as plain JSON."""
        return self.advice.model_dump(mode="json") if self.advice else None

    @property
    def hold(self) -> Hold | None:
        return self.status.hold if self.status else None

    def problem_to_fix_first(self) -> Problem | None:
        """The worst problem an agent can fix, if it keeps blocking work or no task is ready."""
        if not (advice := self.advice):
            return None
        has_a_task = any(pick.task for pick in advice.picks)
        for problem in self.problems:
            is_urgent = problem.kind in OBSTACLES and problem.session_count > advice.heartbeat.n
            if problem.needs == "agent" and not problem.unconfirmed:
                return problem if is_urgent or not has_a_task else None
        return None

    @property
    def set_aside(self) -> set[str]:
        if self.status and self.status.state != "failed":
            return set(self.status.set_aside)
        # A failed run records no set-aside sessions, so take them from the last published alerts.
        alerts = self.advice.alerts if self.advice else []
        return {id for alert in alerts if alert.set_aside for id in alert.session_ids}


def _read(path: Path, model: type[Model], damaged: list[str]) -> Model | None:
    try:
        return model.model_validate(read_document(path)) if path.exists() else None
    except ValidationError:
        damaged.append(path.name)
        return None


def _read_list(
    read: Callable[[StateDir], list[Model]], state: StateDir, path: Path, damaged: list[str]
) -> list[Model]:
    with suppress(ValidationError):
        if (found := read(state)) or not path.exists() or read_document(path) is not None:
            return found
    damaged.append(path.name)
    return []
