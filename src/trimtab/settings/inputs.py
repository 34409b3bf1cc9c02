"""The `[inputs]` and `[changes]` tables, which name what is read."""

from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BeforeValidator, field_validator

from trimtab.settings.base import SettingsTable

Paths = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]


class InputSettings(SettingsTable):
    journals: Paths = ("journal",)
    """Journal folders, files or patterns such as `memory/20*`, relative to the workspace. Trimtab
    searches for journals unless this, `records` or `transcripts` is set."""
    records: Paths = ("state/sessions/session-records.jsonl",)
    """Files of session records, one JSON object a line."""
    transcripts: Paths = ()
    """Folders or files of transcripts, of any supported harness."""
    tasks: Paths = ("tasks",)
    """Files or folders of open work: a task system, checklists, boards or queues. Trimtab searches
    for them unless this is set."""
    issues: Paths = ()
    """GitHub repositories, as `owner/name`, whose open issues are read as tasks, using `gh`."""
    issue_labels: Paths = ()
    """Take only the issues that have all of these labels."""
    git: bool = True
    """Read the commits of the repository that the workspace is in."""
    git_authors: Paths = ()
    """Names or addresses of commit authors that are agents, besides those Trimtab recognises."""
    git_people: Paths = ()
    """Names or addresses of commit authors that are people. Their commits count as an agent's only
    if they carry an agent's mark."""
    discover: bool = False
    """Also read transcripts from each harness's own log folder, outside the workspace."""
    project: str | None = None
    """Keep only the discovered sessions that ran in this folder, or in a folder of this name."""
    timezone: str = "UTC"
    """The time zone for times that are written without one."""

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError) as error:
            raise ValueError(f"{name!r} is not a time zone such as Europe/Sofia") from error
        return name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)


class ChangeSettings(SettingsTable):
    instructions: Paths = ()
    """More files, folders or globs that instruct the agent. `trimtab changes` tracks their
    edits."""
