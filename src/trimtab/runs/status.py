"""Reports how a run ended: in `status.json`, to the webhook and, if it stopped, in the report."""

from contextlib import suppress

import duckdb

from trimtab.alerts.blocking.checks import check_results
from trimtab.alerts.blocking.regrade import compare_with_accepted, grader_change
from trimtab.alerts.results import set_aside, warning_results
from trimtab.alerts.webhook import notify
from trimtab.core.errors import TrimtabError
from trimtab.core.text import one_line
from trimtab.grading.tables.grades import audit_grades
from trimtab.inputs.workspace import Workspace
from trimtab.recommendation import Recommendation
from trimtab.report.render import write_report
from trimtab.review.reviewing import check_quotes
from trimtab.runs.coverage import list_skipped
from trimtab.state import write_document
from trimtab.storage.status import CheckResult, Hold, RunStatus, SliceShift
from trimtab.storage.warehouse import Warehouse


def record_published(
    warehouse: Warehouse, workspace: Workspace, advice: Recommendation, shifts: list[SliceShift]
) -> None:
    status = _status(warehouse, workspace)
    status.warnings += map(workspace.request.expand_commands, warehouse.build.warnings)
    status.warnings += notify(
        workspace.state, workspace.settings.alerts, advice.alerts, None, workspace.now
    )
    status.regrade = shifts
    status.checks += [*warning_results(warehouse), check_quotes(workspace)]
    status.grade_audit = audit_grades(warehouse, workspace.settings)
    write_document(workspace.state.status, status.model_dump(mode="json"))


def record_hold(warehouse: Warehouse, workspace: Workspace, failed: CheckResult) -> None:
    status = _status(warehouse, workspace)
    status.state = "held"
    status.regrade = compare_with_accepted(warehouse, workspace)
    status.grader_change = grader_change(warehouse, workspace)
    hold = Hold(check=failed.name, message=failed.message, command=failed.command or "")
    _stop(workspace, status, hold)


def record_failure(workspace: Workspace, step: str, error: Exception) -> None:
    cause = str(error) if isinstance(error, TrimtabError) else f"{type(error).__name__}: {error}"
    request = workspace.request
    status = RunStatus(
        state="failed",
        as_of=workspace.now,
        looked_in=workspace.looked_in(),
        request=request.options(),
    )
    hold = Hold(check=step, message=one_line(cause, 600), command=request.command("run"))
    # On a full disk this fails too, and the first error is the one to show.
    with suppress(OSError, duckdb.Error, TrimtabError):
        _stop(workspace, status, hold)


def _stop(workspace: Workspace, status: RunStatus, hold: Hold) -> None:
    state, settings, now = workspace.state, workspace.settings, workspace.now
    status.hold = hold
    status.warnings += notify(state, settings.alerts, None, f"{hold.check}: {hold.message}", now)
    write_document(state.status, status.model_dump(mode="json"))
    write_report(state, settings, now)


def _status(warehouse: Warehouse, workspace: Workspace) -> RunStatus:
    builds = (build for name, build in warehouse.builds().items() if name != "recommendation")
    warnings = [warning for build in builds for warning in build.warnings]
    if error := workspace.state.back_up():
        warnings.append(f"`git clean` would delete ratings, as no copy was made: {error}")
    return RunStatus(
        state="published",
        as_of=workspace.now,
        checks=check_results(warehouse),
        skipped=list_skipped(warehouse),
        warnings=list(map(workspace.request.expand_commands, warnings)),
        looked_in=workspace.looked_in(),
        set_aside=set_aside(warehouse),
        request=workspace.request.options(),
    )
