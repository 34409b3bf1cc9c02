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
        roots::VARCHAR[], lambda root: starts_with(path || '/', rtrim(root, '/') || '/'))) > 0;
-- For values that are stored. DuckDB's own hash() may change from one version to the next.
CREATE OR REPLACE TEMP MACRO digest(
    a, b := 0, c := 0, d := 0, e := 0, f := 0, g := 0, h := 0, i := 0, j := 0
) AS ('0x' || left(md5(json_array(a, b, c, d, e, f, g, h, i, j)), 16))::UBIGINT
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
    """The release before knew fewer kinds of credential."""
    redact_retained(warehouse, _stored_columns(warehouse))


def _forget_unstable_hashes(warehouse: Warehouse) -> None:
    """Version 4 stored DuckDB's `hash()`. A row with no source is compared by its id alone."""
    for table in _stored_columns(warehouse).keys() & {"accepted_grades", "published_sessions"}:
        warehouse.execute(f"UPDATE {table} SET source = NULL")


def _keep_what_has_moved(warehouse: Warehouse) -> None:
    """Version 4 knew a moved journal by its content, and only the last place of the workspace."""
    if "former_journals" in _stored_columns(warehouse):
        warehouse.execute("""
            CREATE TABLE followed_targets AS
            SELECT name AS target, if(count(key) = 1, min(key), name) AS name, 'journal' AS kind,
                   min(former.time) AS time, source, position, true AS was_sought
            FROM former_journals AS former LEFT JOIN journal_sections USING (source, position)
            GROUP BY former.name, source, position;
            DROP TABLE former_journals""")
    warehouse.execute("""
        CREATE OR REPLACE TABLE workspace_folders AS
        SELECT rtrim(body->>'$', '/') AS folder, parse_filename(folder) AS name
        FROM documents WHERE documents.name = 'workspace'""")


MIGRATIONS: list[Callable[[Warehouse], None]] = [
    _forget_what_was_read,
    _keep_the_judges_keys,
    _redact_again,
    _redact_again,
    _forget_unstable_hashes,
    _keep_what_has_moved,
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
