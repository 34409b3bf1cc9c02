"""The category labels that the owner gave with `trimtab label`, kept in an append-only file."""

import os
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from trimtab.inputs.names import relative_to
from trimtab.state import StateDir, append_log, last_for_each_target, read_log


def read_labels(state: StateDir) -> dict[str, str]:
    """The latest label for each target, in the order in which those labels were given.

    A target is a session's id, a journal's `path` or `path#anchor`, or a transcript's path.
    """
    return last_for_each_target(read_log(state.labels), "category")


def write_labels(state: StateDir, labels: Mapping[str, str], now: datetime) -> None:
    """Append the labels, unless they are exactly the most recent ones already.

    An older duplicate is written again, since a later label may have overridden it under another
    name for the same session.
    """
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
    """The name that a run gives this journal, even if `file` uses a link to the workspace."""
    folder = os.path.join(workspace, "")
    if not file.startswith(folder) and (real := os.path.realpath(file)).startswith(folder):
        file = real
    return relative_to(folder, file)
