"""Stores which of a workspace's requests the user has allowed or denied (`trimtab trust`).

The answers are kept in the user's own state directory, so a cloned repository cannot supply them.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from trimtab.core.reach import Reach, root_of
from trimtab.core.versions import digest
from trimtab.state import read_document, write_document


class Trust(NamedTuple):
    """The user's answers for one workspace.

    Each key is a resolved path, or a digest of settings (whose text may contain a secret).
    """

    workspace: Path
    agreed: frozenset[str] = frozenset()
    denied: frozenset[str] = frozenset()

    def agrees_to(self, key: str) -> bool:
        return trusts_everything() or key in self.agreed or bool(root_of(key, self.reach().others))

    def has_answered(self, key: str) -> bool:
        return self.agrees_to(key) or key in self.denied

    def reach(self) -> Reach:
        paths = [os.sep] if trusts_everything() else sorted(filter(os.path.isabs, self.agreed))
        return Reach(os.path.realpath(self.workspace), paths)


def trusts_everything() -> bool:
    return os.environ.get("TRIMTAB_TRUST", "").lower() in ("1", "true", "yes")


def trust_file(workspace: Path) -> Path:
    states = os.environ.get("XDG_STATE_HOME", "")
    home = Path(states) if os.path.isabs(states) else Path.home() / ".local" / "state"
    return home / "trimtab" / "trust" / f"{digest(os.path.realpath(workspace))}.json"


def read_trust(workspace: Path) -> Trust:
    """The saved answers for a workspace. A missing or damaged file allows nothing."""
    match read_document(trust_file(workspace)):
        case {"workspace": place, "agreed": list(agreed), "denied": list(denied)}:
            if place == os.path.realpath(workspace):
                return Trust(workspace, frozenset(map(str, agreed)), frozenset(map(str, denied)))
    return Trust(workspace)


def write_trust(trust: Trust) -> None:
    answers = {"agreed": sorted(trust.agreed), "denied": sorted(trust.denied)}
    place = os.path.realpath(trust.workspace)
    write_document(trust_file(trust.workspace), {"workspace": place, **answers})


def agree_also(workspace: Path, keys: Iterable[str]) -> None:
    trust = read_trust(workspace)
    if added := set(keys) - trust.agreed:
        write_trust(Trust(workspace, trust.agreed | added, trust.denied - added))
