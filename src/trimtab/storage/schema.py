"""The warehouse's tables. Each stage declares its own, and three are shared.

A `fingerprint` covers all that a row was made from, the stage's version included: a row is made
again only when it changes. A `source` covers only the content of the raw inputs.
"""

from collections.abc import Mapping
from typing import NamedTuple

TEXT, TIME, HASH = "VARCHAR", "TIMESTAMPTZ", "UBIGINT"


class Table(NamedTuple):
    columns: Mapping[str, str]
    retained: bool = False
    """No input could rebuild all of it, so neither `--force` nor an upgrade empties it."""


SHARED_TABLES = {
    "documents": Table({"name": TEXT, "body": TEXT}, retained=True),
    "files_read": Table(
        {"stage": TEXT, "file": TEXT, "fingerprint": TEXT, "rows_read": "BIGINT"}, retained=True
    ),
    "skipped": Table(
        {
            "stage": TEXT,
            "file": TEXT,
            "path": TEXT,
            "line": "BIGINT",
            "reason": TEXT,
            "detail": TEXT,
        },
        retained=True,
    ),
}
