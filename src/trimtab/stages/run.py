"""What the stages of one run share."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from trimtab.last_run import Request
from trimtab.limits import MIB
from trimtab.publishing.status import CheckResult, SliceShift
from trimtab.session import Session
from trimtab.settings import Settings, load_settings
from trimtab.stages.parsers import Job, parse_transcript_file
from trimtab.stages.workers import head_start, pool, workers_released
from trimtab.state import StateDir
from trimtab.survey import Sources, Survey
from trimtab.transcripts.locations import harness_folders

REFRESH_AFTER = timedelta(hours=1)
LONG_HISTORY_BYTES = 32 * MIB

Facts = dict[str, int | float | str | None]
"""What a stage reports of its work."""


@dataclass
class Run:
    request: Request
    settings: Settings
    now: datetime
    survey: Survey
    due: datetime
    """When the result will go out of date even if no input changes."""
    finished_stages: set[str] = field(default_factory=set)
    checks: dict[str, CheckResult] = field(default_factory=dict)
    regrade: list[SliceShift] = field(default_factory=list)
    history: list[Session] | None = None
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def begin(cls, request: Request, survey: Survey | None = None) -> "Run":
        """An earlier survey of the same sources saves listing them again."""
        settings = load_settings(request.workspace, request.inputs)
        sources = sources_of(request, settings)
        if survey is None or survey.sources._replace(named=()) != sources:
            survey = Survey(sources)
        _ = survey.others  # Listed before they are read, so that a change in between shows.
        now = datetime.fromisoformat(request.as_of) if request.as_of else datetime.now(UTC)
        lifetime = timedelta(hours=settings.steering.valid_hours)
        return cls(request, settings, now, survey, now + min(REFRESH_AFTER, lifetime / 2))

    @property
    def workspace(self) -> Path:
        return self.request.workspace

    @property
    def state(self) -> StateDir:
        return self.request.state

    def refresh_by(self, moment: datetime | None) -> None:
        if moment is not None and moment > self.now:
            self.due = min(self.due, moment)

    def job(self, file: str, stamp: str) -> Job:
        return Job(file, stamp, str(self.workspace), self.settings.inputs.timezone)

    @contextmanager
    def starting_early(self) -> Iterator[None]:
        """Give idle cores work that the stages will ask for, while Dagster is still loading."""
        warehouse = self.state.warehouse
        with workers_released():
            if warehouse.exists() and warehouse.stat().st_size > LONG_HISTORY_BYTES:
                self.survey.list_journals_elsewhere(pool())
            reads_all = self.request.force or not warehouse.exists()
            if reads_all and not self.settings.cluster.shared_dir:
                jobs = [self.job(*found) for found in self.survey.transcripts.stamps.items()]
                head_start(parse_transcript_file, jobs)
            yield

    def looked_in(self) -> list[str]:
        sources = self.survey.sources
        found = [folder for folder in sources.discovered if os.path.exists(folder)]
        return [*sources.journals, *sources.records, *sources.transcripts, *found]


def sources_of(request: Request, settings: Settings) -> Sources:
    def absolute(paths: Iterable[str | Path | None]) -> list[str]:
        resolved = (absolute_path(request.workspace, path) for path in paths if path)
        return list(dict.fromkeys(resolved))

    inputs, state = settings.inputs, request.state
    controls = [
        "trimtab.toml",
        settings.grading.reference_cases,
        settings.selector.pr_queue_file,
        state.labels,
        state.acceptances,
        state.verdicts if settings.judge.teach_classifier else None,
    ]
    return Sources(
        journals=absolute(inputs.journals),
        records=absolute(inputs.records),
        transcripts=absolute(inputs.transcripts),
        discovered=absolute(harness_folders(os.environ) if inputs.discover else ()),
        tasks=absolute(inputs.tasks),
        controls=absolute(controls),
        state_dir=str(state.root),
    )


def absolute_path(workspace: Path | str, path: str | Path) -> str:
    return os.path.normpath(os.path.join(workspace, os.path.expanduser(path)))
