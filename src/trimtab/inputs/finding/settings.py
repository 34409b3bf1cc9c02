"""Fills in the inputs that no setting gives with those that a search of the workspace finds."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from trimtab.inputs.finding.search import Search, Wanted, last_search, search
from trimtab.settings import Settings, load_settings
from trimtab.state import StateDir

_SESSION_PLACES = {"journals", "records", "transcripts"}
_USUAL_PLACES = {
    "journals": (
        "journal", "journals", "worklog", "worklogs", "docs/journal", "docs/worklog", "JOURNAL.md",
    ),
    "records": ("state/sessions/session-records.jsonl", "session-records.jsonl"),
    "transcripts": ("transcripts",),
}  # fmt: skip
"""Where the first `init` looks, as it may run before any session. Tasks are always searched for."""


def search_workspace(workspace: Path, state: StateDir, settings: Settings) -> Search:
    """Search for the inputs that no setting gives.

    If any path to sessions is set, journals are not searched for: they might repeat its sessions.
    """
    inputs = settings.inputs
    given = inputs.model_fields_set
    kinds = ["journals"] * given.isdisjoint(_SESSION_PLACES)
    if kinds and not any((workspace / usual).exists() for usual in inputs.records):
        kinds.append("records")
    kinds += ["tasks"] * ("tasks" not in given)
    read_anyway = (os.path.join(workspace, it) for it in (*inputs.journals, *inputs.transcripts))
    left_out = [str(state.root), *map(os.path.normpath, read_anyway)]
    return search(Wanted(str(workspace), kinds, left_out), last_search(state))


def with_found(settings: Settings, made: Search) -> Settings:
    """The settings, with the paths that the search found added to the default ones."""
    places = {
        kind: tuple(dict.fromkeys([*getattr(settings.inputs, kind), *made.paths(kind)]))
        for kind in made.wanted.kinds
    }
    return settings.model_copy(update={"inputs": settings.inputs.model_copy(update=places)})


def inputs_to_write_down(
    workspace: Path, state: StateDir, options: Mapping[str, Any], is_first: bool
) -> dict[str, list[str]]:
    """The input paths to save as settings, so that later runs read what the search finds now."""
    settings = load_settings(workspace, options)
    made = search_workspace(workspace, state, settings)
    inputs = {}
    for kind, usual in _USUAL_PLACES.items():
        defaults = getattr(settings.inputs, kind)
        if found := [path for path in made.paths(kind) if path not in defaults]:
            inputs[kind] = [*(path for path in defaults if (workspace / path).exists()), *found]
        elif is_first:
            inputs[kind] = made.paths(kind) or [it for it in usual if (workspace / it).exists()]
    return {kind: places for kind, places in inputs.items() if places}
