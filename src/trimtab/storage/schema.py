"""What a table of the warehouse is, and the tables in which every asset keeps its accounts."""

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
    """No input could rebuild all of it, so neither `--force` nor an upgrade empties it."""
    defaults: Mapping[str, str] = {}
    """SQL for what a retained row gets in a column that is added later."""


def list_of(row_type: type, retained: bool = False) -> Table:
    """A table for `Warehouse.store` and `load`, which keep the rows' order."""
    return Table({"position": NUMBER, **columns_of(row_type)}, retained)


@dataclass
class Build:
    """The last time that an asset was computed, and what it had to say besides its rows."""

    asset: str
    time: datetime
    run_id: str = ""
    version: str | None = None
    """That of the code and settings. None if it failed, or anything upstream was out of date."""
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
