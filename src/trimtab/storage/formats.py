"""The version of each stored JSON format, and how an older one is brought up to date.

A document or row is upgraded as it is read, so an append-only file is never rewritten.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from trimtab.core.errors import TrimtabError

Upgrade = Callable[[dict[str, Any]], dict[str, Any]]

UPGRADES: dict[str, tuple[Upgrade, ...]] = {}
"""Upgrade steps by file name. The first takes version 1 to 2. An unlisted file is at version 1."""


class NewerStateError(TrimtabError):
    def __init__(self, path: Path, version: int, known: int) -> None:
        super().__init__(
            f"{path} has format version {version}, and this release reads up to {known}. "
            "It was left untouched; upgrade Trimtab to use it."
        )


def format_version(path: Path) -> int:
    return 1 + len(UPGRADES.get(path.name, ()))


def upgraded(document: dict[str, Any], path: Path) -> dict[str, Any]:
    version = document.get("schema_version")
    if not isinstance(version, int):
        return document
    if version > (known := format_version(path)):
        raise NewerStateError(path, version, known)
    for upgrade in UPGRADES.get(path.name, ())[version - 1 :]:
        document = upgrade(document) | {"schema_version": known}
    return document
