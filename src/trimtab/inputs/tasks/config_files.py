"""Reads a task tracker's own YAML settings file."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from trimtab.core.errors import InputError, Skipped
from trimtab.core.text_files import read_text
from trimtab.inputs.front_matter import load_yaml

_TOP_LEVEL = re.compile(r"^(?=[\"']?\w)", re.MULTILINE)


def read_config(file: Path, names: Collection[str], skipped: list[Skipped]) -> dict[str, Any]:
    """Reads the settings with these dotted names, whether the file nests them or writes `a.b:`.

    The rest of the file is not parsed, because Backlog.md accepts lines that are not valid YAML.
    """
    if not os.path.exists(file):
        return {}
    sections = tuple(name.partition(".")[0] for name in names)
    try:
        blocks = _TOP_LEVEL.split(read_text(file))
        written = load_yaml(
            "".join(it for it in blocks if it.lstrip("\"'").lower().startswith(sections))
        )
    except InputError as error:
        skipped.append(Skipped(str(file), None, error.reason, "unreadable, so defaults are used"))
        return {}
    return {name: value for name in names if (value := _look_up(written, name))}


def _look_up(settings: object, name: str) -> object:
    if not isinstance(settings, dict):
        return None
    section, _, rest = name.partition(".")
    return settings.get(name) or _look_up(settings.get(section) if rest else None, rest)
