"""The records in a harness's SQLite database, which is read and never written."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from trimtab.core.errors import InputError
from trimtab.inputs.transcripts.readers.openclaw_database import openclaw_records
from trimtab.inputs.transcripts.readers.opencode_database import opencode_records

_BY_TELLTALE_TABLE = {
    "session": opencode_records,
    "session_v2": opencode_records,
    "transcript_events": openclaw_records,
}


def database_records(path: Path) -> Iterator[tuple[int, Any]]:
    # Opened in the usual way, an idle database would gain a `-wal` and a `-shm` file.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode(errors="replace")
            database.execute("BEGIN")  # One view of rows that change in place.
            tables = {row[0] for row in database.execute("SELECT name FROM sqlite_master")}
            table = next((name for name in _BY_TELLTALE_TABLE if name in tables), None)
            if table is None:
                raise InputError("not_a_transcript", "a database, but of no known harness")
            yield from enumerate(_BY_TELLTALE_TABLE[table](database), start=1)
    except (sqlite3.Error, IndexError) as error:  # The second is a missing column.
        raise InputError("unreadable", f"the database cannot be read: {error}") from error
