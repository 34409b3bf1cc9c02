"""The part of `trimtab init` that adds `trimtab mcp` to an agent program's MCP servers."""

import shlex
import sys
from collections.abc import Callable, MutableMapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

from trimtab.cli.hooks import gptme
from trimtab.cli.hooks.editing import (
    HookError,
    Invocation,
    read_json,
    read_toml,
    refuse_link,
    write_json,
    write_toml,
)
from trimtab.cli.hooks.installers import harnesses_in_use
from trimtab.cli.terminal import say
from trimtab.core.errors import TrimtabError
from trimtab.state import StateDir

NAME = "trimtab"
Server = dict[str, Any]
"""A server's entry in a configuration file: its `command` and `args`."""


class Program(NamedTuple):
    file: Callable[[Path], Path]
    """Returns the path of the program's configuration file, given the workspace."""
    edit: Callable[[Any, Server | None], None]
    """Adds the server to the parsed file, or removes it if the server is None."""
    next_step: str


def _edit_table(key: str, document: Any, server: Server | None) -> None:
    servers = document.get(key, {})
    if server and NAME in servers:
        servers[NAME].update(server)  # Whatever else the user has set for it stays.
    elif server and key in document:
        servers[NAME] = server
    elif server:
        document[key] = {NAME: server}
    elif NAME in servers:
        del servers[NAME]
        if not servers:
            del document[key]


def _edit_gptme(document: MutableMapping[str, Any], server: Server | None) -> None:
    servers = document.get("mcp", {}).get("servers", [])
    ours = next((entry for entry in servers if entry.get("name") == NAME), None)
    if server and ours is not None:
        ours.update(server)
    elif server and servers:
        servers.append({"name": NAME, **server})
    elif server:
        document.setdefault("mcp", {})
        document["mcp"].setdefault("enabled", True)
        document["mcp"]["servers"] = [{"name": NAME, **server}]
    elif ours is not None:
        servers.remove(ours)
        if not servers and document["mcp"] == {"enabled": True, "servers": []}:
            del document["mcp"]


PROGRAMS = {
    "claude-code": Program(
        lambda workspace: workspace / ".mcp.json",
        lambda document, server: _edit_table("mcpServers", document, server),
        "Claude Code asks you to approve it when it next starts here.",
    ),
    "codex": Program(
        lambda workspace: workspace / ".codex/config.toml",
        lambda document, server: _edit_table("mcp_servers", document, server),
        "Codex reads that file only in a project that you have trusted.",
    ),
    "gptme": Program(
        gptme.config_path, _edit_gptme, "gptme uses it while `enabled` is true under [mcp]."
    ),
}
PROGRAM_CHOICE = click.Choice([*PROGRAMS, "all"])


def register_server(
    workspace: Path, state: StateDir, asked: Sequence[str], quiet: bool
) -> tuple[dict[str, Any], list[str]]:
    """Register the server in the programs in `asked`, and return the edits and the errors.

    If `asked` is empty and this is a terminal, offer each program that the workspace uses.
    """
    names = list(asked)
    if not (names or quiet) and sys.stdin.isatty() and sys.stdout.isatty():
        new = (it for it in harnesses_in_use(workspace) if _can_be_offered(workspace, it))
        names = [it for it in new if click.confirm(f"Let {it} search past sessions, over MCP?")]
    if not (names or quiet):
        say(f"To let an agent search past sessions: trimtab init --mcp {'|'.join(PROGRAMS)}")
    command, *arguments = shlex.split(Invocation.of(None).program)
    is_usual = state.root == StateDir.of(workspace).root
    arguments += ["mcp"] if is_usual else ["mcp", "--state-dir", str(state.root)]
    return edit_servers(workspace, names, {"command": command, "args": arguments}, quiet)


def edit_servers(
    workspace: Path, names: Sequence[str], server: Server | None, quiet: bool
) -> tuple[dict[str, Any], list[str]]:
    """Add the server to each named program, or remove it if `server` is None.

    Returns the edits and the errors. A file that cannot be edited does not stop the others.
    """
    edits, errors = {}, []
    for name in PROGRAMS if "all" in names else dict.fromkeys(names):
        program, path = PROGRAMS[name], PROGRAMS[name].file(workspace)
        try:
            changed = _edit_file(workspace, path, program, server)
        except TrimtabError as error:
            errors.append(str(error))
            continue
        edits[name] = {"path": path, "changed": changed}
        if quiet:
            continue
        if not changed:
            say(f"{path} needed no change.")
        elif server:
            say(f"Added the MCP server to {path}. {program.next_step}")
        else:
            say(f"Removed the MCP server from {path}.")
    return edits, errors


def _edit_file(workspace: Path, path: Path, program: Program, server: Server | None) -> bool:
    refuse_link(workspace, str(path))
    if not (server or path.exists()):
        return False
    read, write = (read_json, write_json) if path.suffix == ".json" else (read_toml, write_toml)
    text, document = read(path)
    try:
        program.edit(document, server)
    except (AttributeError, TypeError) as error:
        raise HookError(path, "its list of MCP servers has an unexpected shape") from error
    return write(path, text, document)


def _can_be_offered(workspace: Path, name: str) -> bool:
    if name not in PROGRAMS:
        return False
    path = PROGRAMS[name].file(workspace)
    return not (path.is_file() and not path.is_symlink() and b'"mcp"' in path.read_bytes())
