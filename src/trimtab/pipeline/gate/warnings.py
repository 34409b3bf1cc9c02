"""The result of each warning check, for `status.json` and the Dagster UI."""

from collections.abc import Sequence

from trimtab.alerts.registry import CHECKS
from trimtab.pipeline.gate.coverage import skipped_records_alerts
from trimtab.pipeline.kept_rows import MISSING_INPUT, input_alerts
from trimtab.pipeline.queries import result_of
from trimtab.recommendation import Alert
from trimtab.storage.status import MAX_OFFENDERS, CheckResult
from trimtab.storage.warehouse import Warehouse

# The stages that read the inputs raise these. Each has the table that shows whether it applies.
_INPUT_CHECKS = (
    (MISSING_INPUT, "An input that earlier runs read has gone.", "sessions"),
    ("skipped_records", "Many lines of a records file cannot be read.", "session_records"),
)
DESCRIPTIONS = {check.name: check.description for check in CHECKS} | {
    name: about for name, about, _ in _INPUT_CHECKS
}


def checked_alerts(warehouse: Warehouse) -> list[Alert]:
    raised = result_of(warehouse, "alerts", list[Alert])
    return input_alerts(warehouse) + raised + skipped_records_alerts(warehouse)


def warning_results(warehouse: Warehouse, alerts: Sequence[Alert]) -> list[CheckResult]:
    applied = result_of(warehouse, "applied_checks", list[str])
    applied += [name for name, _, table in _INPUT_CHECKS if warehouse.count(table)]
    return [
        _result(name, about, name in applied, [alert for alert in alerts if alert.check == name])
        for name, about in DESCRIPTIONS.items()
    ]


def _result(name: str, description: str, applied: bool, raised: Sequence[Alert]) -> CheckResult:
    quiet = "No alert" if applied else "Not applicable: there was nothing to examine"
    return CheckResult(
        name=name,
        description=description,
        blocking=False,
        passed=not raised,
        applicable=applied or bool(raised),
        message=" ".join(alert.message for alert in raised) or quiet,
        figures={"alerts": len(raised), "sessions": sum(a.session_count for a in raised)},
        offenders=[id for alert in raised for id in alert.session_ids[::-1]][:MAX_OFFENDERS],
    )
