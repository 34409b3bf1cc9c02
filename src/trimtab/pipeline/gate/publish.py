"""Publishes the recommendation, or holds it and says why."""

import shlex
from collections.abc import Sequence
from contextlib import suppress

import duckdb

from trimtab.alerts.webhook import notify
from trimtab.core.errors import TrimtabError
from trimtab.core.text import one_line
from trimtab.insights.change import Change
from trimtab.insights.experiments import name_what_changed
from trimtab.pipeline.correcting import audit_grades
from trimtab.pipeline.gate.blocking import run_blocking_checks
from trimtab.pipeline.gate.coverage import list_skipped, measure_coverage, skipped_records_alerts
from trimtab.pipeline.gate.losses import note_published, total_loss
from trimtab.pipeline.gate.notices import current_notices
from trimtab.pipeline.gate.regrade import adopt_live_grader, grader_change
from trimtab.pipeline.gate.settings_changes import describe_changes
from trimtab.pipeline.gate.warnings import warning_results
from trimtab.pipeline.kept_rows import input_alerts
from trimtab.pipeline.provenance import outdated_stages
from trimtab.pipeline.queries import history, result_of, sound_history, stored_tasks
from trimtab.pipeline.run import Run
from trimtab.recommendation import Alert, Diversity, Friction, PrQueue, Recommendation
from trimtab.report.render import write_report
from trimtab.state import write_document
from trimtab.steering.selector.advice_log import log_advice, read_advice
from trimtab.steering.selector.recommend import recommend
from trimtab.steering.selector.waiting import DAY
from trimtab.steering.weights import Steering
from trimtab.storage.files import write_atomically
from trimtab.storage.session_queries import active_since
from trimtab.storage.status import CheckResult, Hold, RunStatus
from trimtab.storage.warehouse import Warehouse


class HeldError(TrimtabError):
    """A blocking check failed. `status.json` already says which."""


def publish(warehouse: Warehouse, run: Run, upstream: Sequence[str]) -> Recommendation:
    """Dagster skips the checks of assets that a run leaves out, so they are verified here too."""
    if failed := [check for check in _verify(warehouse, run, upstream) if not check.passed]:
        hold(warehouse, run)
        raise HeldError(f"Held by {failed[0].name}: {failed[0].message}")
    adopt_live_grader(warehouse, run)
    set_aside = result_of(warehouse, "set_aside", list[str])
    alerts = input_alerts(warehouse) + result_of(warehouse, "alerts", list[Alert])
    alerts += result_of(warehouse, "blocked_tasks", list[Alert])
    alerts += skipped_records_alerts(warehouse) + current_notices(warehouse, run)
    changes = result_of(warehouse, "changes", list[Change])
    alerts = [name_what_changed(alert, changes, history(warehouse, run)) for alert in alerts]
    alerts = [_with_whole_commands(alert, run) for alert in alerts]
    recommendation = recommend(
        sessions=sound_history(warehouse, run),
        steering=result_of(warehouse, "steering", Steering),
        diversity=result_of(warehouse, "diversity", Diversity),
        friction=result_of(warehouse, "friction", Friction),
        tasks=stored_tasks(warehouse),
        pr_queue=result_of(warehouse, "pr_queue", PrQueue),
        alerts=alerts,
        coverage=measure_coverage(warehouse, set_aside),
        advice_log=read_advice(run.state),
        settings=run.settings,
        now=run.now,
        spenders=active_since(warehouse.connection, "grades", run.now - DAY),
    )
    note_published(warehouse, run)
    write_atomically(run.state.recommendation, recommendation.model_dump_json(indent=2) + "\n")
    log_advice(run.state, recommendation)
    run.warnings += notify(run.state, run.settings.alerts, alerts, None, run.now)
    status = _status(warehouse, run)
    status.checks += warning_results(warehouse, alerts)
    status.set_aside = set_aside
    status.grade_audit = audit_grades(warehouse, run)
    write_document(run.state.status, status.model_dump(mode="json"))
    return recommendation


def hold(warehouse: Warehouse, run: Run) -> None:
    """Say which blocking check failed. The last good recommendation stays."""
    failed = next(check for check in run.checks.values() if not check.passed)
    status = _status(warehouse, run)
    status.state = "held"
    status.grader_change = grader_change(warehouse, run)
    status.hold = Hold(
        check=failed.name,
        message=describe_changes(warehouse, run.settings) + failed.message,
        command=failed.command or "",
    )
    status.set_aside = warehouse.get("set_aside", list[str]) or []
    _stop(run, status)


def record_failure(run: Run, stage: str, error: Exception) -> None:
    cause = str(error) if isinstance(error, TrimtabError) else f"{type(error).__name__}: {error}"
    status = RunStatus(
        state="failed", as_of=run.now, looked_in=run.looked_in(), request=run.request.options()
    )
    status.hold = Hold(
        check=stage, message=one_line(cause, 600), command=run.request.command("run")
    )
    # On a full disk this fails too, and the first error is the one to show.
    with suppress(OSError, duckdb.Error, TrimtabError):
        _stop(run, status)


def _with_whole_commands(alert: Alert, run: Run) -> Alert:
    action = alert.action
    if alert.session_ids:
        action = action.replace("explain ID`", f"explain {shlex.quote(alert.session_ids[-1])}`")
    whole = run.request.pasteable
    return alert.model_copy(update={"message": whole(alert.message), "action": whole(action)})


def _verify(warehouse: Warehouse, run: Run, upstream: Sequence[str]) -> list[CheckResult]:
    run_blocking_checks(warehouse, run)
    if outdated := outdated_stages(warehouse, run, upstream):
        run.checks["provenance"] = CheckResult(
            name="provenance",
            description="Everything upstream was built with the live code and settings.",
            passed=False,
            message=f"not built with the live code and settings: {', '.join(outdated)}",
            command=run.request.command("run"),
            offenders=outdated,
        )
    elif loss := total_loss(warehouse, run):
        run.checks[loss.name] = loss
    return list(run.checks.values())


def _stop(run: Run, status: RunStatus) -> None:
    reason = f"{status.hold.check}: {status.hold.message}" if status.hold else None
    status.warnings += notify(run.state, run.settings.alerts, None, reason, run.now)
    write_document(run.state.status, status.model_dump(mode="json"))
    write_report(run.state, run.settings, run.now)


def _status(warehouse: Warehouse, run: Run) -> RunStatus:
    return RunStatus(
        state="published",
        as_of=run.now,
        checks=list(run.checks.values()),
        regrade=run.regrade,
        skipped=list_skipped(warehouse),
        warnings=[run.request.pasteable(warning) for warning in run.warnings],
        looked_in=run.looked_in(),
        request=run.request.options(),
    )
