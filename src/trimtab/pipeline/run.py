"""What the stages of one run share."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from trimtab.core.reach import Reach, absolute_path
from trimtab.core.session import Session
from trimtab.inputs.finding.search import Search
from trimtab.inputs.hooked_sessions import hooked_transcripts
from trimtab.inputs.inventory import Inventory, Sources, is_pattern
from trimtab.inputs.tasks.systems import system_of
from trimtab.inputs.transcripts.locations import harness_folders, records_store
from trimtab.last_run import Request
from trimtab.pipeline.found_inputs import search_workspace, with_found
from trimtab.pipeline.parsers import Job
from trimtab.pipeline.permissions import trusted_settings
from trimtab.settings import Settings
from trimtab.settings.own_cases import OwnCase
from trimtab.state import StateDir
from trimtab.storage.status import CheckResult, SliceShift
from trimtab.trust import trust_file

REFRESH_AFTER = timedelta(hours=1)

Facts = dict[str, int | float | str | None]
"""What a stage reports of its work."""


@dataclass
class Run:
    request: Request
    settings: Settings
    now: datetime
    inventory: Inventory
    due: datetime
    """When the result will go out of date even if no input changes."""
    own_cases: list[OwnCase] = field(default_factory=list)
    search: Search | None = None
    """What was found unaided. `settings.inputs` includes it."""
    versions: dict[str, str] = field(default_factory=dict)
    """Each stage's version under the live code and settings."""
    grader_code: str = ""
    """A digest of all the code that leads to a grade."""
    finished_stages: set[str] = field(default_factory=set)
    checks: dict[str, CheckResult] = field(default_factory=dict)
    regrade: list[SliceShift] = field(default_factory=list)
    history: list[Session] | None = None
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def begin(cls, request: Request, inventory: Inventory | None = None) -> "Run":
        """An earlier inventory of the same sources saves listing them again."""
        settings, reach, own_cases = trusted_settings(request)
        search = search_workspace(request.workspace, request.state, settings)
        settings = with_found(settings, search)
        sources = sources_of(request, settings, reach)
        if inventory is None or inventory.sources._replace(named=()) != sources:
            inventory = Inventory(sources)
        # Noted before they are read, so that a change in between shows.
        _ = inventory.others, inventory.head
        now = datetime.fromisoformat(request.as_of) if request.as_of else datetime.now(UTC)
        lifetime = timedelta(hours=settings.steering.valid_hours)
        due = now + min(REFRESH_AFTER, lifetime / 2)
        return cls(request, settings, now, inventory, due, own_cases, search)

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

    def looked_in(self) -> list[str]:
        sources = self.inventory.sources
        found = [folder for folder in sources.discovered if os.path.exists(folder)]
        return [*sources.journals, *sources.records, *sources.transcripts, *found]


def sources_of(request: Request, settings: Settings, reach: Reach) -> Sources:
    def absolute(paths: Iterable[str | Path | None]) -> list[str]:
        resolved = (absolute_path(request.workspace, path) for path in paths if path)
        return list(dict.fromkeys(resolved))

    inputs, state = settings.inputs, request.state
    journals, tasks = absolute(inputs.journals), absolute(inputs.tasks)
    patterns = [it for it in journals if is_pattern(it) and os.path.dirname(it) not in journals]
    with reach.enforced():
        companions = [file for it in map(Path, tasks) for file in system_of(it).companions(it)]
    controls = [
        *companions,
        "trimtab.toml",
        settings.grading.reference_cases,
        settings.selector.pr_queue_file,
        state.labels,
        state.ratings,
        state.acceptances,
        state.starts,
        state.ends,
        trust_file(request.workspace),
        state.verdicts if settings.judge.teach_classifier else None,
    ]
    return Sources(
        journals=absolute(os.path.dirname(it) if is_pattern(it) else it for it in journals),
        journal_patterns=patterns,
        records=absolute([*inputs.records, records_store(os.environ) if inputs.discover else None]),
        transcripts=absolute(inputs.transcripts),
        discovered=absolute(harness_folders(os.environ) if inputs.discover else ()),
        tasks=tasks,
        controls=absolute(controls),
        state_dir=str(state.root),
        in_git=str(request.workspace) if inputs.git else None,
        hooked=list(filter(os.path.exists, hooked_transcripts(state, request.workspace))),
        reach=reach,
    )
