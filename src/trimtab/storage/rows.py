"""Moves typed rows into and out of DuckDB."""

import types
import typing
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, fields
from datetime import datetime
from pathlib import Path
from typing import Any

import duckdb
import orjson

Connection = duckdb.DuckDBPyConnection

# Extensions are never fetched: a run uses no network.
CONNECTION_CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False}
_SCALARS = {
    str: "VARCHAR",
    int: "BIGINT",
    float: "DOUBLE",
    bool: "BOOLEAN",
    datetime: "TIMESTAMPTZ",
}


def in_utc(connection: Connection) -> Connection:
    connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


def columns_of(row_type: type) -> dict[str, str]:
    """The SQL type of each field of a dataclass, a named tuple or a pydantic model."""
    hints = typing.get_type_hints(row_type)
    return {name: _sql_type(hints[name]) for name in getattr(row_type, "model_fields", hints)}


def column_list(columns: Mapping[str, str]) -> str:
    return ", ".join(f'"{name}" {kind}' for name, kind in columns.items())


def column_defaults(row_type: type) -> dict[str, str]:
    """SQL for the default of each field of a dataclass, for rows from before it was added."""
    columns, defaults = columns_of(row_type), {}
    for field in fields(row_type):
        value = field.default if field.default_factory is MISSING else field.default_factory()
        if value is not MISSING:
            text = duckdb.ConstantExpression(orjson.dumps(value).decode())
            defaults[field.name] = f"{text}::JSON::{columns[field.name]}"
    return defaults


def select_rows(rows: Iterable[object], columns: Mapping[str, str]) -> tuple[str, list[str]]:
    """A query that yields these dataclasses or dicts with exactly `columns`, and its parameter.

    The rows are passed as JSON, because pandas would guess the types of lists, maps and empty
    columns.
    """
    shape = duckdb.ConstantExpression(orjson.dumps(dict(columns)).decode())
    query = f"SELECT unnest(from_json(document, {shape})) FROM unnest(?::VARCHAR[]) AS _(document)"
    return query, [orjson.dumps(row).decode() for row in rows]


def fetch_dicts(connection: Connection, query: str, *parameters: object) -> list[dict[str, Any]]:
    cursor = connection.execute(query, parameters)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def unglobbed(path: Path) -> str:
    """Escape the glob characters in a path, since DuckDB treats every path as a glob."""
    return "".join(f"[{char}]" if char in "*?[" else char for char in str(path))


def _sql_type(hint: Any) -> str:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return _sql_type(arguments[0])
    if origin is typing.Literal:
        return _SCALARS[type(arguments[0])]
    if origin is dict:
        return f"MAP({_sql_type(arguments[0])}, {_sql_type(arguments[1])})"
    if origin in (tuple, list):
        return f"{_sql_type(arguments[0])}[]"
    if hint in _SCALARS:
        return _SCALARS[hint]
    return f"STRUCT({column_list(columns_of(hint))})"
