"""Migrates a warehouse from any earlier version to the current schema.

Each step is one transaction, so a killed run always leaves the warehouse at a valid version.
"""

from collections.abc import Callable, Mapping
from functools import cache

import duckdb

from trimtab.storage.rows import column_list
from trimtab.storage.schema import SHARED_TABLES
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
    """Have inputs read again: version 1 marked failed reads done, and counted in characters."""
    warehouse.execute("DELETE FROM files_read")
    warehouse.execute("DELETE FROM skipped")
    warehouse.execute("DELETE FROM documents WHERE starts_with(name, 'text:')")


def _keep_the_judges_keys(warehouse: Warehouse) -> None:
    """Save the judge's old keys, the only link from a session to a verdict already paid for."""
    if "judge_digests" in _stored_columns(warehouse):
        warehouse.execute("""
            CREATE TABLE former_keys AS SELECT id, content_key FROM judge_digests;
            DROP TABLE judge_digests""")


def _redact_again(warehouse: Warehouse) -> None:
    """Redact stored text again, as the previous release recognised fewer kinds of credential."""
    redact_retained(warehouse, _stored_columns(warehouse))


def _forget_unstable_hashes(warehouse: Warehouse) -> None:
    """Clear `source`, where version 4 stored DuckDB's `hash()`. Such rows match by id alone."""
    for table in _stored_columns(warehouse).keys() & {"accepted_grades", "published_sessions"}:
        warehouse.execute(f"UPDATE {table} SET source = NULL")


def _keep_what_has_moved(warehouse: Warehouse) -> None:
    """Convert version 4's records of moved journals and of the workspace's last location."""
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


def _give_documents_tables(warehouse: Warehouse) -> None:
    """Move results that no run could recompute from version 4's JSON documents into tables."""
    warehouse.execute("""
        CREATE OR REPLACE TABLE location AS
        SELECT body->>'$' AS folder FROM documents WHERE name = 'workspace';

        CREATE OR REPLACE TABLE applied_acceptances AS
        SELECT split_part(d.name, ':', 3) AS asset, split_part(d.name, ':', 2) AS name,
               body::BIGINT AS count
        FROM documents AS d WHERE starts_with(d.name, 'accepted:');

        CREATE OR REPLACE TABLE accepted_grader AS
        SELECT 0::BIGINT AS position, body->>'release' AS release, body->>'code' AS code,
               body->>'settings' AS settings,
               (SELECT body::JSON::MAP(VARCHAR, JSON)::MAP(VARCHAR, VARCHAR)
                FROM documents WHERE name = 'accepted_settings') AS chosen
        FROM documents WHERE name = 'accepted_grader';

        CREATE OR REPLACE TABLE notices AS
        SELECT row_number() OVER () AS position, (value->>0)::TIMESTAMPTZ AS since,
               value->1->>'kind' AS kind, value->1->>'check' AS "check",
               value->1->>'message' AS message, value->1->>'action' AS action,
               value->1->>'$.session_ids[*]' AS session_ids
        FROM (FROM documents WHERE name = 'notices'), json_each(body);

        DROP TABLE documents""")


def _fill_added_columns(warehouse: Warehouse) -> None:
    """Fill in defaults: up to version 4, retained rows had null in columns added later."""
    for name, stored in _stored_columns(warehouse).items():
        defaults = warehouse.tables[name].defaults if name in warehouse.tables else {}
        for column in stored.keys() & defaults.keys():
            warehouse.execute(
                f'UPDATE {name} SET "{column}" = coalesce("{column}", {defaults[column]})'
            )


MIGRATIONS: list[Callable[[Warehouse], None]] = [
    _forget_what_was_read,
    _keep_the_judges_keys,
    _redact_again,
    _redact_again,
    _forget_unstable_hashes,
    _keep_what_has_moved,
    _give_documents_tables,
    _fill_added_columns,
]
"""In order: the first takes version 1 to 2. Never change one that has been released."""


def warehouse_version() -> int:
    return 1 + len(MIGRATIONS)


def is_new(warehouse: Warehouse) -> bool:
    return not warehouse.count("duckdb_tables() WHERE table_name = 'format'")


def bring_up_to_date(warehouse: Warehouse) -> None:
    if not (was_new := is_new(warehouse)):
        for version in range(_stored_version(warehouse), warehouse_version()):
            with warehouse.transaction():
                MIGRATIONS[version - 1](warehouse)
                warehouse.execute("UPDATE format SET schema_version = ?", version + 1)
    stored = _stored_columns(warehouse)
    with warehouse.transaction():
        if was_new:
            warehouse.execute(
                "CREATE TABLE format AS SELECT ?::INT AS schema_version", warehouse_version()
            )
        emptied = {name for name in warehouse.tables if _conform(warehouse, name, stored)}
        for asset, tables in warehouse.tables_by_asset.items():
            if emptied & {*tables, *SHARED_TABLES} and not was_new:
                warehouse.discard(asset)
    warehouse.execute(_MACROS)


def _stored_version(warehouse: Warehouse) -> int:
    return int(warehouse.value("SELECT max(schema_version) FROM format"))


def _stored_columns(warehouse: Warehouse) -> dict[str, dict[str, str]]:
    return warehouse.pairs("""
        SELECT table_name, map(list(column_name), list(data_type))
        FROM duckdb_columns() WHERE database_name = current_database() AND NOT internal
        GROUP BY 1""")


def _conform(warehouse: Warehouse, name: str, tables: Mapping[str, dict[str, str]]) -> bool:
    """Make a table match its declared columns, and return whether it was created empty.

    A retained table (one that the inputs cannot rebuild) keeps its rows and only gains columns.
    """
    table, stored = warehouse.tables[name], tables.get(name, {})
    declared = {column: _as_duckdb_spells(kind) for column, kind in table.columns.items()}
    if stored == declared:
        return False
    if not (stored and table.retained):
        warehouse.execute(f"CREATE OR REPLACE TABLE {name} ({column_list(declared)})")
        return True
    for column in (column for column in declared if column not in stored):
        default = table.defaults.get(column, "NULL")
        warehouse.execute(
            f'ALTER TABLE {name} ADD COLUMN "{column}" {declared[column]} DEFAULT {default}'
        )
    return False


@cache
def _as_duckdb_spells(kind: str) -> str:
    return str(duckdb.dtype(kind))
