"""Which of the grader's settings have changed since the last run that published."""

import json
from collections.abc import Iterator
from typing import Any

from trimtab.core.text import one_line
from trimtab.settings import Settings
from trimtab.storage.warehouse import Warehouse

GRADER_TABLES = {"grading", "classifier", "categories"}
_DOCUMENT = "accepted_settings"

Values = dict[str, Any]


def remember_settings(warehouse: Warehouse, settings: Settings) -> None:
    warehouse.put(_DOCUMENT, Values, _values(settings, exclude_defaults=True))


def describe_changes(warehouse: Warehouse, settings: Settings) -> str:
    """A sentence for each setting, with its old and new values."""
    if (chosen := warehouse.get(_DOCUMENT, Values)) is None and warehouse.count("accepted_grades"):
        return ""  # Published by a release that did not keep them.
    before, now = _values(Settings.model_construct()) | (chosen or {}), _values(settings)
    return "".join(
        f"`{key}` changed from {_shown(before.get(key))} to {_shown(now.get(key))}. "
        for key in before | now
        if before.get(key) != now.get(key)
    )


def _values(settings: Settings, exclude_defaults: bool = False) -> Values:
    dumped = settings.model_dump(
        mode="json", include=GRADER_TABLES, exclude_defaults=exclude_defaults
    )
    return dict(_flattened(dumped))


def _flattened(table: Values, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _shown(value: object) -> str:
    return "nothing" if value is None else one_line(json.dumps(value, ensure_ascii=False), 200)
