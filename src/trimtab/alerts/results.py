"""Stores alerts in the warehouse, and turns them into a result for each warning check."""

from collections.abc import Iterable, Sequence

from trimtab.alerts.registry import CHECKS
from trimtab.inputs.loading.kept_rows import MISSING_INPUT
from trimtab.recommendation import Alert
from trimtab.storage.status import MAX_OFFENDERS, CheckResult
from trimtab.storage.warehouse import Warehouse

RECENT_LINES = 40
MANY_BAD_LINES = 8

# Checks on reading the inputs, as (name, description, table). Each applies if its table has rows.
_INPUT_CHECKS = (
    (MISSING_INPUT, "Alerts if an input that earlier runs read has gone.", "sessions"),
    (
        "skipped_records",
        "Alerts if many lines of a records file cannot be read.",
        "session_records",
    ),
)
DESCRIPTIONS = {check.name: check.description for check in CHECKS} | {
    name: about for name, about, _ in _INPUT_CHECKS
}


def store_findings(
    warehouse: Warehouse,
    alerts: Sequence[Alert],
    set_aside: Iterable[str],
    disputed: Iterable[str],
    applied: Iterable[str],
) -> None:
    effects = {"set_aside": set_aside, "disputed": disputed}
    doubted = [{"id": id, "effect": effect} for effect, ids in effects.items() for id in ids]
    with warehouse.transaction():
        warehouse.store("alerts", alerts)
        warehouse.replace("doubted_grades", doubted)
        warehouse.replace("applied_checks", [{"name": name} for name in applied])


def set_aside(warehouse: Warehouse) -> list[str]:
    """The ids of the sessions whose grades do not count towards the advice."""
    return warehouse.column("SELECT id FROM doubted_grades WHERE effect = 'set_aside' ORDER BY id")


def disputed(warehouse: Warehouse) -> list[str]:
    return warehouse.column("SELECT id FROM doubted_grades WHERE effect = 'disputed' ORDER BY id")


def input_alerts(warehouse: Warehouse) -> list[Alert]:
    builds = sorted(warehouse.builds().items())
    return sorted((it for _, build in builds for it in build.alerts), key=lambda it: it.check)


def warning_results(warehouse: Warehouse) -> list[CheckResult]:
    alerts = input_alerts(warehouse) + warehouse.load("alerts", Alert)
    alerts += skipped_records_alerts(warehouse)
    applied = warehouse.column("FROM applied_checks")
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


def skipped_records_alerts(warehouse: Warehouse) -> list[Alert]:
    """An alert for each records file with so many bad lines that the figures may be biased."""
    files = warehouse.rows(
        """SELECT path, count(*) AS bad, any_value(rows_read) AS lines,
                  count(*) FILTER (line > rows_read - $1) AS bad_at_the_end,
                  max(line) AS line, arg_max(detail, line) AS detail
           FROM skipped JOIN files_read USING (asset, file)
           WHERE asset = 'session_records' AND reason <> 'duplicate' AND line IS NOT NULL
           GROUP BY path HAVING bad_at_the_end >= $2 OR (bad >= $2 AND bad >= lines * $2 / $1)
           ORDER BY path""",
        RECENT_LINES,
        MANY_BAD_LINES,
    )
    return [
        Alert(
            kind="measurement",
            check="skipped_records",
            message=f"{file['bad']:,} of {file['lines']:,} lines of {file['path']} could not be "
            "read, so the figures may miss a kind of session. "
            f"Line {file['line']}: {file['detail']}",
            action="Fix the program that writes them. status.json lists the lines.",
        )
        for file in files
    ]
