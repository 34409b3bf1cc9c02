"""Alerts about something that happened once, such as an upgrade. They are shown for a few days."""

from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta

from trimtab.core.text import plural
from trimtab.recommendation import Alert, AlertKind
from trimtab.storage.warehouse import Warehouse

SHOWN_FOR = timedelta(days=3)


@dataclass(frozen=True)
class Notice:
    since: datetime
    kind: AlertKind
    check: str
    message: str
    action: str
    session_ids: list[str] = field(default_factory=list)


def add_notice(warehouse: Warehouse, notice: Notice) -> None:
    by_check = {each.check: each for each in (*warehouse.load("notices", Notice), notice)}
    warehouse.store("notices", by_check.values())


def current_notices(warehouse: Warehouse, now: datetime) -> list[Alert]:
    shown = (each for each in warehouse.load("notices", Notice) if now - each.since < SHOWN_FOR)
    return [Alert.model_validate(asdict(each)) for each in shown]


def rebuilt_notice(lost: dict[str, str], was_restored: bool, now: datetime) -> Notice:
    """The notice that the warehouse was rebuilt.

    `lost` maps the id of each session that could not be recovered to its transcript's path.
    """
    message = "The warehouse was damaged or missing, and was rebuilt from the inputs. "
    if lost:
        message += (
            f"The transcripts of {plural(len(lost), 'session')} no longer exist, so their signals "
            f"could not be recovered: {', '.join(list(lost.values())[:5])}."
        )
    elif was_restored:
        message += "Nothing was lost."
    else:
        message += "It had no whole copy, so rows of inputs that have gone may be lost."
    return Notice(
        since=now,
        kind="operational",
        check="warehouse_rebuilt",
        message=message,
        action="A damaged file is kept as damaged-*.duckdb in the state folder. Check the disk.",
        session_ids=list(lost),
    )
