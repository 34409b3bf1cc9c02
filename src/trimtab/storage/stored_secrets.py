"""Redacts secrets that an earlier release stored, even in rows whose input file is gone."""

from collections.abc import Mapping

import orjson

from trimtab.core.redaction import redact, redact_values
from trimtab.storage.schema import TEXT
from trimtab.storage.warehouse import Warehouse

_KEYS = frozenset({"id", "key", "file", "name", "path", "stage", "fingerprint"})


def redact_retained(warehouse: Warehouse, stored: Mapping[str, Mapping[str, str]]) -> None:
    """Redact the text in tables that are never rebuilt. `stored` has each table's column types."""
    retained = {name for name, table in warehouse.tables.items() if table.retained}
    for name in stored.keys() & {*retained, "documents"}:
        for column, kind in stored[name].items():
            if kind == TEXT and column not in _KEYS:
                _redact_column(warehouse, name, f'"{column}"')


def _redact_column(warehouse: Warehouse, table: str, column: str) -> None:
    texts = warehouse.stream(f"SELECT DISTINCT {column} AS text FROM {table} WHERE {column} <> ''")
    changes = {
        row["text"]: redacted
        for batch in texts
        for row in batch
        if (redacted := _redacted(row["text"])) != row["text"]
    }
    if changes:
        warehouse.as_view("redactions", before=changes, after=changes.values())
        warehouse.execute(
            f"UPDATE {table} SET {column} = after FROM redactions WHERE {table}.{column} = before"
        )


def _redacted(text: str) -> str:
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError:
        return redact(text)
    redacted = redact_values(document)
    return text if redacted == document else orjson.dumps(redacted).decode()
