"""Compares the sessions with those last published, so that none goes unnoticed."""

import os

from trimtab.alerts.acceptance import LOST_SESSIONS, read_acceptances
from trimtab.core.reach import absolute_path
from trimtab.core.text import plural
from trimtab.last_run import LastPublished, last_published, remember_published
from trimtab.pipeline.kept_rows import MISSING_INPUT
from trimtab.pipeline.run import Run
from trimtab.storage.status import CheckResult
from trimtab.storage.warehouse import Warehouse

_SESSION_INPUTS = {"journals", "records", "transcripts", "discover", "project"}
_SHOWN = 3
# A session that was joined to another, moved, edited or hidden by the clock is not lost.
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
    ORDER BY time DESC, id"""
_LATER_IN_GIT = """
    SELECT count(*) FROM published_sessions SEMI JOIN commits USING (time)
    WHERE starts_with(id, 'git-') AND time > ?"""


def total_loss(warehouse: Warehouse, run: Run) -> CheckResult | None:
    """The hold of a run that finds no session, where the last advice had some."""
    last = last_published(run.state)
    if not last or not last.sessions or _sessions_found(warehouse) or _is_accepted(last, run):
        return None
    if warehouse.value(_LATER_IN_GIT, run.now):
        return None
    remember_published(run.state, last)  # It may have come from the status that a hold replaces.
    again, accept = (
        run.request.command("run"),
        run.request.command("checks", "--accept", LOST_SESSIONS),
    )
    return CheckResult(
        name=LOST_SESSIONS,
        description="A run that finds no session does not replace advice that had some.",
        passed=False,
        message=f"this run finds none of the {plural(last.sessions, 'session')} behind the last "
        f"advice. If that is meant, `{accept}` and run again.",
        command=_restoring_command(last, run) or f"bring the inputs back, then `{again}`",
        figures={"sessions": last.sessions},
    )


def note_published(warehouse: Warehouse, run: Run) -> None:
    """Warn of the sessions that are lost, and make these the ones to compare with."""
    last = last_published(run.state)
    if last and (lost := _lost(warehouse, last)):
        restore = _restoring_command(last, run)
        run.warnings.append(lost + (f". To restore: `{restore}`" if restore else ""))
    with warehouse.transaction():
        current = """(
            SELECT id, time, source, journal_key, transcript_id,
                   if(starts_with(id, 'git-'), git, NULL) AS git FROM sessions)"""
        warehouse.mirror("published_sessions", current, "id, source")
    read = run.settings.inputs.model_dump(mode="json", include=_SESSION_INPUTS)
    sessions, accepted = warehouse.count("sessions"), len(read_acceptances(run.state))
    remember_published(run.state, LastPublished(run.request.inputs, read, sessions, accepted))


def _lost(warehouse: Warehouse, last: LastPublished) -> str | None:
    ids = warehouse.column(_LOST)
    count = len(ids)
    if not warehouse.count("published_sessions"):  # A new warehouse can only compare numbers.
        count = last.sessions - _sessions_found(warehouse)
    if count <= 0:
        return None
    shown = ", ".join(ids[:_SHOWN] + ["…"] * (len(ids) > _SHOWN))
    return f"Lost {plural(count, 'session')} that the last advice had" + f": {shown}" * bool(ids)


def _sessions_found(warehouse: Warehouse) -> int:
    return warehouse.count("sessions") + warehouse.count("left_out WHERE reason = 'later'")


def _is_accepted(last: LastPublished, run: Run) -> bool:
    since = read_acceptances(run.state)[last.acceptances :]
    return any(accepted.check in (LOST_SESSIONS, MISSING_INPUT) for accepted in since)


def _restoring_command(last: LastPublished, run: Run) -> str | None:
    """The run that reads what the last advice did, if options alone can bring that about."""
    reads = run.settings.inputs.model_dump(mode="json")
    inputs = dict(run.request.inputs)
    for name, earlier in (last.inputs | last.options).items():
        if earlier == reads[name]:
            continue
        inputs[name] = earlier
        if isinstance(earlier, list):
            paths = [absolute_path(run.workspace, path) for path in earlier]
            known = name in last.options  # Such an option is taken even if its path has gone.
            inputs[name] = [path for path in paths if known or os.path.exists(path)]
    inputs = {name: value for name, value in inputs.items() if value}
    if inputs == run.request.inputs:
        return None
    return run.request._replace(inputs=inputs).command("run")
