"""Brings a warehouse of any earlier version to the declared tables.

Each step is one transaction, so a run that is killed half-way leaves a whole version behind.
"""

from collections.abc import Callable

from trimtab.storage.schema import Table
from trimtab.storage.stored_secrets import redact_retained
from trimtab.storage.warehouse import Warehouse

_MACROS = """
CREATE OR REPLACE TEMP MACRO is_under(path, roots) AS
    len(list_filter(
        roots::VARCHAR[], lambda root: starts_with(path || '/', rtrim(root, '/') || '/'))) > 0
"""


def _forget_what_was_read(warehouse: Warehouse) -> None:
    """Version 1 noted a read that failed as done, and counted a records file in characters."""
    warehouse.execute("DELETE FROM files_read")
    warehouse.execute("DELETE FROM skipped")
    warehouse.execute("DELETE FROM documents WHERE starts_with(name, 'text:')")


def _keep_the_judges_keys(warehouse: Warehouse) -> None:
    """They are the only link from a session to the verdict that an earlier release paid for."""
    if "judge_digests" in _stored_columns(warehouse):
        warehouse.execute("""
            CREATE TABLE former_keys AS SELECT id, content_key FROM judge_digests;
            DROP TABLE judge_digests""")


def _redact_again(warehouse: Warehouse) -> None:
    """Version 1 knew fewer kinds of credential."""
    redact_retained(warehouse, _stored_columns(warehouse))


MIGRATIONS: list[Callable[[Warehouse], None]] = [
    _forget_what_was_read,
    _keep_the_judges_keys,
    _redact_again,
]
"""In order: the first takes version 1 to 2. Never change one that has been released."""


def warehouse_version() -> int:
    return 1 + len(MIGRATIONS)


def bring_up_to_date(warehouse: Warehouse) -> None:
    stored = _stored_columns(warehouse)
    if "documents" in stored:
        for version in range(_stored_version(warehouse), warehouse_version()):
            with warehouse.transaction():
                MIGRATIONS[version - 1](warehouse)
                warehouse.execute("UPDATE format SET schema_version = ?", version + 1)
        stored = _stored_columns(warehouse)
    with warehouse.transaction():
        if "documents" not in stored:
            warehouse.execute(
                "CREATE OR REPLACE TABLE format AS SELECT ?::INT AS schema_version",
                warehouse_version(),
            )
        for name, table in warehouse.tables.items():
            _conform(warehouse, name, table, stored.get(name, {}))
    warehouse.execute(_MACROS)


def _stored_version(warehouse: Warehouse) -> int:
    return int(warehouse.value("SELECT max(schema_version) FROM format"))


def _stored_columns(warehouse: Warehouse) -> dict[str, dict[str, str]]:
    return warehouse.pairs("""
        SELECT table_name, map(list(column_name), list(data_type))
        FROM duckdb_columns() WHERE database_name = current_database() AND NOT internal
        GROUP BY 1""")


def _conform(warehouse: Warehouse, name: str, table: Table, stored: dict[str, str]) -> None:
    """A derived table is made anew when its columns change. A retained one only gains columns."""
    declared = {column: str(warehouse.connection.dtype(t)) for column, t in table.columns.items()}
    if stored == declared:
        return
    if stored and table.retained:
        for column in (column for column in declared if column not in stored):
            warehouse.execute(f'ALTER TABLE {name} ADD COLUMN "{column}" {declared[column]}')
        return
    listed = ", ".join(f'"{column}" {kind}' for column, kind in declared.items())
    warehouse.execute(f"CREATE OR REPLACE TABLE {name} ({listed})")
    if stored:
        warehouse.forget_build(name)
