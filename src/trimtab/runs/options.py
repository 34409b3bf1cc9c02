"""Turns a command's options into a `Request` for a run.

Even a run with nothing to do imports this module, so it avoids slow imports.
"""

import os
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Any

from trimtab.core.errors import UsageError
from trimtab.core.reach import Reach, after_move
from trimtab.core.settings_file import SETTINGS_FILE, read_settings_file
from trimtab.inputs.inventory import is_pattern
from trimtab.request import Request
from trimtab.state import StateDir, last_status, read_document, write_document

_SESSION_PLACES = {"journals", "records", "transcripts"}


def build_request(
    workspace: Path,
    state: StateDir,
    as_of: str | None = None,
    forget_options: bool = False,
    **given: Any,
) -> Request:
    """Build a request from the given options, merged with those of the last run.

    Without the earlier options, a plain `trimtab run` would publish from only some of the sessions.
    """
    inputs = {name: value for name, value in given.items() if value}
    for name in ("journals", "records", "transcripts", "tasks"):
        if name in inputs:
            inputs[name] = [_locate(path, name, workspace, state) for path in inputs[name]]
    if project := inputs.get("project"):
        inputs["discover"] = True
        inputs["project"] = os.path.realpath(project) if os.path.isdir(project) else project
    if not forget_options and (earlier := last_options(workspace, state)):
        replaced = _replaced(inputs, workspace)
        inputs = {name: value for name, value in earlier.items() if name not in replaced} | inputs
    return Request(workspace, state, inputs, _clock(as_of, workspace) if as_of else None)


def last_request(workspace: Path, state: StateDir) -> Request:
    as_of = last_status(state).get("request", {}).get("as_of")
    return Request(workspace, state, last_options(workspace, state), as_of)


def repeated_request(workspace: Path, state: StateDir) -> Request:
    """A request with the last run's inputs and `--as-of`, or the defaults if there was no run."""
    return build_request(workspace, state)._replace(as_of=_last_as_of(state))


def reading_clock(state: StateDir) -> datetime:
    """The time that read-only commands treat as now: the last run's `--as-of`, if it had one."""
    as_of = _last_as_of(state)
    return datetime.fromisoformat(as_of) if as_of else datetime.now(UTC)


def _last_as_of(state: StateDir) -> str | None:
    as_of: str | None = (read_document(state.status) or {}).get("request", {}).get("as_of")
    return as_of


def standing_request(workspace: Path, state: StateDir) -> Request:
    """A request with the last run's inputs, but without its `--as-of`."""
    options = (read_document(state.status) or {}).get("request", {})
    # With an external state folder, use the workspace that it recorded. A folder inside the
    # workspace may have moved with it, so its recorded path is not used.
    if state.root != StateDir.of(workspace).root and os.path.isdir(options.get("workspace", "")):
        workspace = Path(options["workspace"])
    return Request(workspace, state, last_options(workspace, state))


def remember_options(request: Request) -> None:
    stored = {"workspace": str(request.workspace), "inputs": request.inputs}
    write_document(request.state.options, stored)


def last_options(workspace: Path, state: StateDir) -> dict[str, Any]:
    stored = read_document(state.options)
    is_foreign = False
    if stored is None:
        stored = (read_document(state.status) or {}).get("request", {})
        is_foreign = stored.get("workspace") != str(workspace)

    def moved(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(moved, value))
        return after_move(value, stored["workspace"], workspace) if type(value) is str else value

    options = {name: moved(value) for name, value in stored.get("inputs", {}).items()}
    if not is_foreign:
        return options
    # Options bypass `trimtab trust`, so from another workspace's status file, accept only paths
    # inside this workspace.
    paths = {name: given for name, given in options.items() if isinstance(given, list)}
    return {name: it for name, it in paths.items() if all(map(Reach(str(workspace)).allows, it))}


def _replaced(given: dict[str, Any], workspace: Path) -> set[str]:
    """The names of earlier options that new options, settings or environment variables replace."""
    names = set(_SESSION_PLACES) if _SESSION_PLACES & given.keys() else set()
    if "discover" in given:
        names.add("project")
    with suppress(UsageError, TypeError):  # The run reports wrong settings.
        names.update(read_settings_file(workspace).get("inputs", ()))
    variables = (name.lower() for name in os.environ)
    return names | {name.removeprefix("trimtab_inputs__") for name in variables if "__" in name}


def _locate(path: str, option: str, workspace: Path, state: StateDir) -> str:
    """Resolve a path option, against the current directory first and then the workspace."""
    places = [os.path.realpath(base / os.path.expanduser(path)) for base in (Path(), workspace)]
    # Accept a missing path that an earlier run read, since the warehouse still has its rows.
    earlier = (read_document(state.status) or {}).get("looked_in", [])
    earlier += (read_document(state.last_published) or {}).get("options", {}).get(option, [])
    for place in places:
        named = os.path.dirname(place) if option == "journals" and is_pattern(place) else place
        if os.path.exists(named) or place in earlier:
            return place
    raise UsageError(f"--{option}: {path} does not exist")


def _clock(as_of: str, workspace: Path) -> str:
    from trimtab.core.times import parse_time

    zone: tzinfo = UTC
    if (workspace / SETTINGS_FILE).exists() and not as_of.endswith(("Z", "+00:00")):
        from trimtab.settings import load_settings  # Slow, so only where it can matter.

        zone = load_settings(workspace).inputs.zone
    try:
        return parse_time(as_of, zone).isoformat()
    except ValueError as error:
        raise UsageError(f"--as-of: {error}") from error
