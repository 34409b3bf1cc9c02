"""How a warehouse table is declared, and the bookkeeping tables that all assets share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from trimtab.recommendation import Alert
from trimtab.storage.rows import columns_of
from trimtab.storage.status import CheckResult

TEXT, TIME, HASH = "VARCHAR", "TIMESTAMPTZ", "UBIGINT"
NUMBER, REAL, FLAG = "BIGINT", "DOUBLE", "BOOLEAN"


class Table(NamedTuple):
    columns: Mapping[str, str]
    retained: bool = False
    """True if the inputs cannot rebuild all of it. Neither `--force` nor an upgrade empties it."""
    defaults: Mapping[str, str] = {}
    """By column, SQL for the value that existing retained rows get when the column is added."""


def list_of(row_type: type, retained: bool = False) -> Table:
    """A table for `Warehouse.store` and `load`, which keep the rows' order."""
    return Table({"position": NUMBER, **columns_of(row_type)}, retained)


@dataclass
class Build:
    """A record of an asset's latest computation, with its warnings and alerts."""

    asset: str
    time: datetime
    run_id: str = ""
    version: str | None = None
    """The version of the code and settings. None if it failed or anything upstream was outdated."""
    due: datetime | None = None
    """When it will be out of date even if no input changes."""
    warnings: list[str] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)

    def refresh_by(self, moment: datetime | None) -> None:
        if moment is not None and moment > self.time:
            self.due = min(self.due or moment, moment)


SHARED_TABLES = {
    "builds": Table(columns_of(Build)),
    "check_results": list_of(CheckResult),
    "files_read": Table({"asset": TEXT, "file": TEXT, "fingerprint": TEXT, "rows_read": NUMBER}),
    "skipped": Table(
        {"asset": TEXT, "file": TEXT, "path": TEXT, "line": NUMBER, "reason": TEXT, "detail": TEXT}
    ),
    "watermarks": Table({"asset": TEXT, "made_from": TEXT}),
    "applied_acceptances": Table({"asset": TEXT, "name": TEXT, "count": NUMBER}, retained=True),
    "location": Table({"folder": TEXT}, retained=True),
}
