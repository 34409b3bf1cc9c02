"""The operator's corrections, kept in an append-only file."""

import os
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from trimtab.inputs.names import relative_to
from trimtab.state import StateDir, append_log, last_for_each_target, read_log


def read_labels(state: StateDir) -> dict[str, str]:
    """Each target's last category, in the order that those were given.

    A target is a session's id, a journal's `path` or `path#anchor`, or a transcript's path.
    """
    return last_for_each_target(read_log(state.labels), "category")


def write_labels(state: StateDir, labels: Mapping[str, str], now: datetime) -> None:
    """A repeat is left out, unless a later label may have replaced it under another name."""
    known = list(read_labels(state).items())
    if known[len(known) - len(labels) :] == list(labels.items()):
        return
    append_log(
        state.labels,
        (
            {"target": target, "category": category, "time": now.isoformat()}
            for target, category in labels.items()
        ),
    )


def journal_name(file: str, workspace: Path) -> str:
    """What a run calls a journal, even one that was reached through a link to the workspace."""
    folder = os.path.join(workspace, "")
    if not file.startswith(folder) and (real := os.path.realpath(file)).startswith(folder):
        file = real
    return relative_to(folder, file)
