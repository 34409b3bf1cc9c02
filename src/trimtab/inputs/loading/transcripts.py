"""Stores the data (*signals*) parsed from each transcript, and keeps it if the file is deleted."""

import os
from collections.abc import Callable, Iterable, Sequence

from trimtab.inputs.hooked_sessions import SUBAGENTS, hooked_transcripts
from trimtab.inputs.loading import files
from trimtab.inputs.loading.parsers import InputFile, Parsed
from trimtab.inputs.workspace import Workspace
from trimtab.storage.warehouse import Warehouse


def load_transcripts(
    warehouse: Warehouse,
    workspace: Workspace,
    parse: Callable[[Sequence[InputFile]], Iterable[Parsed]],
) -> int:
    """Returns how many files were read."""
    workspace.inventory.include_named(named_by_records(warehouse, workspace))
    files.show_listing(warehouse, workspace.inventory.transcripts)
    files.forget_missing(warehouse, "listed", keep="part IS NOT NULL")
    changed = files.changed_files(warehouse, workspace)
    # A file deleted since it was listed must not replace its stored signals with an error.
    results = (parsed for parsed in parse(changed) if not _vanished(parsed))
    failed = files.store_parsed(warehouse, workspace, results, len(changed))
    warehouse.build.warnings += [
        f"{root} is missing. Its sessions are kept, but no new one can be seen."
        for root in workspace.inventory.sources.transcripts
        if not os.path.exists(root)
        if warehouse.count("transcripts WHERE is_under(file, [?])", root)
    ] + [
        f"{file} cannot be read. Its earlier signals are kept."
        for file in failed
        if warehouse.count("transcripts WHERE file = ? AND part IS NOT NULL", file)
    ]
    return len(changed)


def named_by_records(warehouse: Warehouse, workspace: Workspace) -> list[str]:
    """The transcripts that records point to. Paths outside the workspace are never followed."""
    inside = os.path.join(workspace.root, "")
    named = warehouse.column(
        "SELECT DISTINCT trajectory_path FROM session_records "
        "WHERE starts_with(trajectory_path, ?) AND NOT is_under(trajectory_path, ?) ORDER BY ALL",
        inside,
        workspace.inventory.sources.transcripts,
    )
    return [
        path
        for path in named
        if os.path.realpath(path).startswith(inside) and not os.path.isdir(path)
    ]


def named_transcripts(warehouse: Warehouse, workspace: Workspace) -> list[str]:
    """The stored files that a record or a hook named, whether or not they still exist."""
    hooked = set(hooked_transcripts(workspace.state, workspace.root))
    stored = warehouse.column("SELECT DISTINCT file FROM transcripts") if hooked else []
    handed_over = [
        file for file in stored if hooked & {file, "".join(file.partition(SUBAGENTS)[:2])}
    ]
    return named_by_records(warehouse, workspace) + handed_over


def _vanished(parsed: Parsed) -> bool:
    return any("unreadable" in row for row in parsed.rows) and not os.path.exists(
        parsed.input_file.path
    )
