"""Sessions as a file for other tools: CSV that is safe in a spreadsheet, or Parquet."""

import codecs
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import duckdb

from trimtab.core.errors import TrimtabError, UsageError
from trimtab.storage.files import replacing
from trimtab.storage.rows import Connection

# Matches what a spreadsheet would run as a formula: at the start of a cell, or after a semicolon,
# tab or line break, where some locales start a new cell.
_FORMULA = r"((?:^|[;\t\r\n])[\s\x22]*)([=+\-@＝＋－＠])"


def export_sessions(
    connection: Connection, query: str, parameters: Sequence[object], path: Path
) -> int:
    """Write the rows of `query` in the format that the suffix names, and count them."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".parquet"):
        raise UsageError(f"{path}: name a .csv or a .parquet file to export to")
    connection.execute(f"CREATE OR REPLACE TEMP TABLE exported AS {query}", list(parameters))
    rows = connection.table("exported")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Absolute, or DuckDB would take a name such as `s3://x` or `~` for something else.
        with replacing(path.absolute(), os.getpid()) as partial:
            if suffix == ".csv":
                _write_csv(rows, partial)
            else:
                rows.write_parquet(str(partial))
    except (OSError, duckdb.IOException) as error:
        cause = getattr(error, "strerror", None) or error
        raise TrimtabError(f"{path} cannot be written: {cause}") from error
    return len(rows)


def _write_csv(rows: duckdb.DuckDBPyRelation, path: Path) -> None:
    cells = [_cell(name, str(kind)) for name, kind in zip(rows.columns, rows.types, strict=True)]
    plain = path.with_suffix(".rows")
    try:
        rows.project(", ".join(cells)).write_csv(str(plain), header=True)
        with plain.open("rb") as source, path.open("wb") as target:
            target.write(codecs.BOM_UTF8)  # Without it, Excel garbles all but ASCII.
            shutil.copyfileobj(source, target)
    finally:
        plain.unlink(missing_ok=True)


def _cell(name: str, kind: str) -> str:
    column = '"{}"'.format(name.replace('"', '""'))
    if kind == "TIMESTAMP WITH TIME ZONE":
        return f"strftime({column}, '%Y-%m-%dT%H:%M:%SZ') AS {column}"
    if kind.endswith("[]") or kind.startswith(("MAP", "STRUCT")):
        text = f"to_json({column})::VARCHAR"
    elif kind == "VARCHAR":
        text = column
    else:
        return column
    return rf"regexp_replace({text}, '{_FORMULA}', '\1''\2', 'g') AS {column}"
