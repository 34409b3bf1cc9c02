"""Converts the warehouse's rows and JSON values. Workers use it, so it does not import DuckDB."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")
Row = dict[str, Any]

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def to_json(shape: type[T], value: T) -> str:
    return _adapter(shape).dump_json(value).decode()


def from_json(shape: type[T], text: str | None) -> T | None:
    if text is None:
        return None
    value: T = _adapter(shape).validate_json(text)
    return value


def as_type(shape: type[T], row: Row) -> T:
    value: T = _adapter(shape).validate_python(row)
    return value


def stamped(build: Callable[[Row], Iterable[Row]], key: str, row: Row) -> list[Row]:
    """The rows that `build` makes from `row`, each with that row's key and fingerprint added."""
    return [built | {key: row[key], "fingerprint": row["fingerprint"]} for built in build(row)]
