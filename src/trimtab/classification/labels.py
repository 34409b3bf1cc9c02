"""The operator's corrections, kept in an append-only file."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from trimtab.state import StateDir, append_log, read_log


def read_labels(state: StateDir) -> dict[str, str]:
    """Each target's category; the last label wins.

    A target is a session's id, a journal's `path` or `path#anchor`, or a transcript's path.
    """
    return {
        row["target"]: row["category"]
        for row in read_log(state.labels)
        if isinstance(row.get("target"), str) and isinstance(row.get("category"), str)
    }


def write_labels(state: StateDir, labels: Mapping[str, str], now: datetime) -> None:
    state.create()
    known = read_labels(state)
    append_log(
        state.labels,
        (
            {"target": target, "category": category, "time": now.isoformat()}
            for target, category in labels.items()
            if known.get(target) != category
        ),
    )


def journal_path(file: Path, workspace: Path) -> str:
    """How a journal is named: relative to the workspace, or absolute if it lies outside."""
    return (file.relative_to(workspace) if file.is_relative_to(workspace) else file).as_posix()
