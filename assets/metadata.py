"""Builds the metadata that the Dagster UI shows for an asset."""

from pathlib import Path
from typing import Any

import dagster as dg

from trimtab.core.text import one_line
from trimtab.core.versions import digest
from trimtab.storage.glossary import session_glossary
from trimtab.storage.warehouse import Warehouse
from trimtab.tables import TABLES

Result = dg.MaterializeResult[None]


def schema_of(table: str) -> dict[str, Any]:
    meanings = session_glossary() if table == "grades" else {}
    columns = TABLES[table][table].columns.items()
    schema = dg.TableSchema([dg.TableColumn(c, kind, meanings.get(c)) for c, kind in columns])
    return {"dagster/table_name": table, "dagster/column_schema": schema}


def result(
    db: Warehouse, *, preview: str = "", file: Path | None = None, content: str = "", **figures: Any
) -> Result:
    """The asset's result for Dagster, with `figures` as metadata.

    `preview` is a query for a few rows to show, and `file` is the file that the asset published.
    The data version is a hash of `content`, or else of that file, or else of the asset's tables.
    """
    asset = db.build.asset
    metadata = {name: value for name, value in figures.items() if value not in (None, "", [])}
    if asset in db.tables:
        metadata["dagster/row_count"] = db.count(asset)
    if preview and (rows := db.rows(preview)):
        records = [dg.TableRecord({key: _cell(row[key]) for key in row}) for row in rows]
        columns = [dg.TableColumn(name) for name in rows[0]]
        metadata["preview"] = dg.MetadataValue.table(records, dg.TableSchema(columns))
    if file:
        metadata["path"] = dg.MetadataValue.path(file)
    content = content or (file.read_text("utf-8") if file else db.checksum(asset))
    return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(digest(content)))


def _cell(value: object) -> str:
    return "" if value is None else one_line(f"{value:.3f}" if type(value) is float else str(value))
