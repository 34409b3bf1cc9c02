"""Finds sessions that the last published advice was based on, but that this run did not find."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from trimtab.acceptance import LOST_SESSIONS, read_acceptances
from trimtab.core.errors import InputError
from trimtab.core.reach import absolute_path
from trimtab.core.text import plural
from trimtab.core.text_files import read_text
from trimtab.inputs.journals.parse import still_headed
from trimtab.inputs.loading.kept_rows import MISSING_INPUT
from trimtab.inputs.workspace import Workspace
from trimtab.state import StateDir, read_document, write_document
from trimtab.storage.warehouse import Warehouse

_SESSION_INPUTS = {"journals", "records", "transcripts", "discover", "project"}
_SHOWN = 3
# A session is not lost if it was merged with another, moved, edited or hidden by `--as-of`.
_LOST = """
    SELECT id FROM published_sessions
    ANTI JOIN sessions USING (id)
    ANTI JOIN sessions USING (source)
    ANTI JOIN (SELECT session_id AS transcript_id FROM session_health
               ANTI JOIN (FROM left_out WHERE reason = 'out_of_scope') USING (file))
        USING (transcript_id)
    ANTI JOIN (SELECT key AS journal_key FROM journal_sections) USING (journal_key)
    ANTI JOIN (SELECT session_id AS id FROM session_records) USING (id)
    WHERE NOT (starts_with(id, 'record-') AND time IN (SELECT time FROM session_records))
      AND NOT (starts_with(id, 'git-') AND time IN (SELECT time FROM commits))
      AND NOT (journal_key IS NOT NULL AND time IN (
          SELECT time FROM sessions ANTI JOIN published_sessions USING (id)))
    ORDER BY time DESC, id"""
_ON_PAGES_WITH_NEW_ENTRIES = """
    WITH new AS (
        SELECT DISTINCT file, regexp_replace(key, '#[^#./]+$', '') AS page
        FROM journal_sections ANTI JOIN published_sessions ON key = journal_key)
    SELECT file, list((id, journal_key[length(page) + 2:])) FROM published_sessions
    SEMI JOIN lost USING (id) JOIN new ON page = regexp_replace(journal_key, '#[^#./]+$', '')
    GROUP BY file"""
_LATER_IN_GIT = """
    SELECT count(*) FROM published_sessions SEMI JOIN commits USING (time)
    WHERE starts_with(id, 'git-') AND time > ?"""


class LastPublished(NamedTuple):
    """The inputs that the currently published advice was made from."""

    options: dict[str, Any]
    """The input options of its run."""
    inputs: dict[str, Any]
    """The `[inputs]` values that said where to read sessions, whether from options or settings."""
    sessions: int
    acceptances: int
    """How many alerts had been accepted by then."""


def last_published(state: StateDir) -> LastPublished | None:
    stored = read_document(state.last_published)
    return LastPublished(*(stored[name] for name in LastPublished._fields)) if stored else None


def has_lost_all(warehouse: Warehouse, workspace: Workspace, last: LastPublished) -> bool:
    if not last.sessions or _sessions_found(warehouse) or _is_accepted(last, workspace):
        return False
    return not warehouse.value(_LATER_IN_GIT, workspace.now)


def note_published(warehouse: Warehouse, workspace: Workspace) -> None:
    """Warn about lost sessions, and save the current sessions for the next run to compare with."""
    last = last_published(workspace.state)
    if last and (lost := _lost(warehouse, last)):
        restore = restoring_command(last, workspace)
        warehouse.build.warnings.append(lost + (f". To restore: `{restore}`" if restore else ""))
    with warehouse.transaction():
        current = """(
            SELECT id, time, source, journal_key, transcript_id,
                   if(starts_with(id, 'git-'), git, NULL) AS git FROM sessions)"""
        warehouse.mirror("published_sessions", current, "id, source")
    read = workspace.settings.inputs.model_dump(mode="json", include=_SESSION_INPUTS)
    sessions, accepted = warehouse.count("sessions"), len(read_acceptances(workspace.state))
    published = LastPublished(workspace.request.inputs, read, sessions, accepted)
    write_document(workspace.state.last_published, published._asdict())


def _lost(warehouse: Warehouse, last: LastPublished) -> str | None:
    ids = warehouse.column(_LOST)
    split = set(_split_anew(warehouse, ids)) if ids else set()
    ids = [id for id in ids if id not in split]
    count = len(ids)
    if not warehouse.count("published_sessions"):  # A new warehouse has no ids, so compare counts.
        count = last.sessions - _sessions_found(warehouse)
    if count <= 0:
        return None
    shown = ", ".join(ids[:_SHOWN] + ["…"] * (len(ids) > _SHOWN))
    return f"Lost {plural(count, 'session')} that the last advice had" + f": {shown}" * bool(ids)


def _split_anew(warehouse: Warehouse, ids: list[str]) -> Iterator[str]:
    """The `ids` whose journal page or heading still exists, but is now split up differently."""
    warehouse.as_view("lost", id=ids)
    for file, entries in warehouse.pairs(_ON_PAGES_WITH_NEW_ENTRIES).items():
        with suppress(InputError):
            there = still_headed(read_text(Path(file)), (anchor for _, anchor in entries))
            yield from (id for id, anchor in entries if not anchor or anchor in there)


def _sessions_found(warehouse: Warehouse) -> int:
    return warehouse.count("sessions") + warehouse.count("left_out WHERE reason = 'later'")


def _is_accepted(last: LastPublished, workspace: Workspace) -> bool:
    since = read_acceptances(workspace.state)[last.acceptances :]
    return any(accepted.check in (LOST_SESSIONS, MISSING_INPUT) for accepted in since)


def restoring_command(last: LastPublished, workspace: Workspace) -> str | None:
    """A command that reads the same inputs as the last advice, or None if options cannot do so."""
    reads = workspace.settings.inputs.model_dump(mode="json")
    inputs = dict(workspace.request.inputs)
    for name, earlier in (last.inputs | last.options).items():
        if earlier == reads[name]:
            continue
        inputs[name] = earlier
        if isinstance(earlier, list):
            paths = [absolute_path(workspace.root, path) for path in earlier]
            # A path that was given as an option is accepted even if it no longer exists.
            known = name in last.options
            inputs[name] = [path for path in paths if known or os.path.exists(path)]
    inputs = {name: value for name, value in inputs.items() if value}
    if inputs == workspace.request.inputs:
        return None
    return workspace.request._replace(inputs=inputs).command("run")
