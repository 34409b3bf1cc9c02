"""An immutable view of the workspace for one run: its settings, its inputs and the time."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from trimtab.core.reach import Reach, absolute_path
from trimtab.core.settings_file import SETTINGS_FILE
from trimtab.core.versions import READERS, code_version, digest
from trimtab.inputs.finding.search import Search
from trimtab.inputs.finding.settings import search_workspace, with_found
from trimtab.inputs.hooked_sessions import hooked_transcripts
from trimtab.inputs.inventory import Inventory, Sources, is_pattern
from trimtab.inputs.permissions import trusted_settings
from trimtab.inputs.tasks.systems import companions_of
from trimtab.inputs.transcripts.locations import harness_folders, records_store
from trimtab.request import Request
from trimtab.settings import Settings
from trimtab.settings.own_cases import OwnCase
from trimtab.state import StateDir
from trimtab.trust import trust_file


@dataclass(frozen=True)
class Workspace:
    request: Request
    settings: Settings
    own_cases: list[OwnCase]
    search: Search
    """The inputs that Trimtab found by searching. `settings.inputs` already includes them."""
    inventory: Inventory
    now: datetime

    @classmethod
    def load(cls, request: Request) -> "Workspace":
        settings, reach, own_cases = trusted_settings(request)
        search = search_workspace(request.workspace, request.state, settings)
        settings = with_found(settings, search)
        inventory = Inventory(sources_of(request, settings, reach, search.lists))
        # Record the state of these inputs before reading them, so that a later change is detected.
        _ = inventory.others, inventory.head
        now = datetime.fromisoformat(request.as_of) if request.as_of else datetime.now(UTC)
        return cls(request, settings, own_cases, search, inventory, now)

    @property
    def root(self) -> Path:
        return self.request.workspace

    @property
    def state(self) -> StateDir:
        return self.request.state

    @cached_property
    def readers_version(self) -> str:
        """A hash of the readers' code and settings. When it changes, every input is read again."""
        inputs = self.settings.inputs
        return digest(code_version(*READERS), str(self.root), inputs.timezone, str(inputs.git))

    @cached_property
    def version(self) -> str:
        """A hash of all code and settings. When it changes, all derived data is computed again."""
        return digest(code_version(), str(self.root), self.settings.model_dump_json())

    def looked_in(self) -> list[str]:
        sources = self.inventory.sources
        found = [folder for folder in sources.discovered if os.path.exists(folder)]
        return [*sources.journals, *sources.records, *sources.transcripts, *found]


def sources_of(
    request: Request, settings: Settings, reach: Reach, lists: Iterable[str] = ()
) -> Sources:
    def absolute(paths: Iterable[str | Path | None]) -> list[str]:
        resolved = (absolute_path(request.workspace, path) for path in paths if path)
        return list(dict.fromkeys(resolved))

    inputs, state = settings.inputs, request.state
    journals, tasks = absolute(inputs.journals), absolute(inputs.tasks)
    patterns = [it for it in journals if is_pattern(it) and os.path.dirname(it) not in journals]
    with reach.enforced():
        companions = [file for place in tasks for file in companions_of(Path(place))]
    controls = [
        *companions,
        *lists,
        SETTINGS_FILE,
        settings.grading.reference_cases,
        settings.selector.pr_queue_file,
        state.labels,
        state.ratings,
        state.acceptances,
        state.dismissals,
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
