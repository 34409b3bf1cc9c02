"""Reads `trimtab.toml` without validating it, so a run with nothing to do can skip pydantic."""

import tomllib
from pathlib import Path
from typing import Any

from trimtab.core.errors import InputError, UsageError
from trimtab.core.text_files import read_text

SETTINGS_FILE = "trimtab.toml"


def read_settings_file(workspace: Path) -> dict[str, Any]:
    path = workspace / SETTINGS_FILE
    try:
        written = tomllib.loads(read_text(path)) if path.exists() else {}
    except (InputError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path}: {error}") from error
    tables = {name.lower(): table for name, table in written.items()}  # pydantic ignores case too.
    if len(tables) < len(written):
        raise UsageError(f"{path}: two tables differ only in the case of their names")
    return tables
