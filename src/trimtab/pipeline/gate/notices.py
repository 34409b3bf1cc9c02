"""Alerts about something that happened once, such as an upgrade. They are shown for a few days."""

from datetime import datetime, timedelta

from trimtab.core.text import plural
from trimtab.pipeline.run import Run
from trimtab.recommendation import Alert
from trimtab.storage.warehouse import Warehouse

SHOWN_FOR = timedelta(days=3)
Notices = dict[str, tuple[datetime, Alert]]


def add_notice(warehouse: Warehouse, run: Run, alert: Alert) -> None:
    notices = warehouse.get("notices", Notices) or {}
    warehouse.put("notices", Notices, notices | {alert.check: (run.now, alert)})


def current_notices(warehouse: Warehouse, run: Run) -> list[Alert]:
    notices = warehouse.get("notices", Notices) or {}
    return [alert for since, alert in notices.values() if run.now - since < SHOWN_FOR]


def rebuilt_alert(lost: dict[str, str]) -> Alert:
    """`lost` has the transcript path of each session that only the old warehouse knew."""
    message = "The warehouse was damaged or missing, and was rebuilt from the inputs. "
    if lost:
        message += (
            f"The transcripts of {plural(len(lost), 'session')} no longer exist, so their signals "
            f"could not be recovered: {', '.join(list(lost.values())[:5])}."
        )
    else:
        message += "Nothing was lost."
    return Alert(
        kind="operational",
        check="warehouse_rebuilt",
        message=message,
        action="A damaged file is kept as damaged-*.duckdb in the state folder. Check the disk.",
        session_ids=list(lost),
    )
