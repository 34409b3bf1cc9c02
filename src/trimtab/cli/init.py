"""`trimtab init`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from trimtab.cli.hooks.dialogue import HARNESS_CHOICE, install_hooks, remove_hooks
from trimtab.cli.hooks.editing import read_config, refuse_link, save, set_keys
from trimtab.cli.hooks.mcp_registration import PROGRAM_CHOICE, edit_servers, register_server
from trimtab.cli.judge_offer import JUDGE_CHOICE, offer_judge, offer_review
from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import say
from trimtab.core.errors import TrimtabError
from trimtab.core.settings_file import SETTINGS_FILE
from trimtab.inputs.names import relative_to
from trimtab.request import Request
from trimtab.runs.options import last_options
from trimtab.state import StateDir
from trimtab.trust import agree_also


@click.command("init")
@common_options
@click.option(
    "--hook", "hooks", multiple=True, type=HARNESS_CHOICE, help="Install this harness's hooks."
)
@click.option("--judge", type=JUDGE_CHOICE, help="Let this agent's CLI judge sessions.")
@click.option("--review", is_flag=True, help="Let the judge review the workspace once a day.")
@click.option(
    "--mcp", multiple=True, type=PROGRAM_CHOICE, help="Register `trimtab mcp` in this program."
)
@click.option(
    "--remove-hook", multiple=True, type=HARNESS_CHOICE, help="Remove its hooks, and nothing else."
)
@click.option(
    "--remove-mcp", multiple=True, type=PROGRAM_CHOICE, help="Remove the server, and nothing else."
)
def command(
    workspace: Path,
    state: StateDir,
    as_json: bool,
    hooks: Sequence[str],
    judge: str | None,
    review: bool,
    mcp: Sequence[str],
    remove_hook: Sequence[str],
    remove_mcp: Sequence[str],
) -> None:
    """Write trimtab.toml, and offer the hooks, the MCP server, a judge and reviews."""
    if remove_hook or remove_mcp:
        adding = {"hook": hooks, "judge": judge, "review": review, "mcp": mcp}
        if other := next(filter(adding.get, adding), None):
            removing = "hook" if remove_hook else "mcp"
            raise click.UsageError(f"Give --{other} or --remove-{removing}, not both.")
        done = remove_hooks(workspace, remove_hook, as_json)
        done["mcp"], errors = edit_servers(workspace, remove_mcp, None, as_json)
    else:
        done = _set_up(workspace, state, as_json) | install_hooks(workspace, state, hooks, as_json)
        done |= offer_judge(workspace, judge, as_json)
        done |= offer_review(workspace, state, review, done["judge"] is not None, as_json)
        done["mcp"], errors = register_server(workspace, state, mcp, as_json)
    done["errors"] += errors
    if as_json:
        print_json(done)
    if done["errors"]:
        raise TrimtabError("\n".join(done["errors"]))


def _set_up(workspace: Path, state: StateDir, as_json: bool) -> dict[str, Any]:
    from trimtab.inputs.finding.settings import inputs_to_write_down  # pydantic is slow to import.

    refuse_link(workspace, SETTINGS_FILE)
    path, used = workspace / SETTINGS_FILE, _as_settings(workspace, last_options(workspace, state))
    is_new = not path.exists()
    found = inputs_to_write_down(workspace, state, used, is_new)
    written = (_write_settings if is_new else _add_inputs)(path, found | used)
    _agree_to(workspace, state, {name: used[name] for name in written.keys() & used.keys()})
    if not as_json:
        _report_settings(path, is_new, written)
    return {"settings": {"path": path, "changed": is_new or bool(written)}, "found": found}


def write_inputs(workspace: Path, state: StateDir, inputs: dict[str, Any]) -> None:
    """Set these keys of `[inputs]`, and trust the paths that the user gave as options."""
    refuse_link(workspace, SETTINGS_FILE)
    set_keys(workspace / SETTINGS_FILE, "inputs", inputs)
    used = _as_settings(workspace, last_options(workspace, state))
    _agree_to(workspace, state, {name: used[name] for name in inputs.keys() & used.keys()})


def _as_settings(workspace: Path, options: dict[str, Any]) -> dict[str, Any]:
    return {
        name: [relative_to(str(workspace), p) for p in given] if isinstance(given, list) else given
        for name, given in options.items()
    }


def _agree_to(workspace: Path, state: StateDir, options: dict[str, Any]) -> None:
    """Record the user's agreement to the paths they gave as options, and to `--discover`.

    Nothing else is agreed to, since a path inside the workspace could be a link that leads out.
    """
    from trimtab.inputs.permissions import permissions_asked  # pydantic is slow to import.

    named = {path for given in options.values() if isinstance(given, list) for path in given}
    keys = [
        each.key
        for each in permissions_asked(Request(workspace, state, {}), {"inputs": options})
        if each.key in named or each.name == "inputs.discover"
    ]
    agree_also(workspace, keys)


def _write_settings(path: Path, inputs: dict[str, Any]) -> dict[str, Any]:
    from trimtab.settings.template import settings_template  # pydantic is slow to import.

    save(path, settings_template({"inputs": inputs}))
    return inputs


def _add_inputs(path: Path, inputs: dict[str, Any]) -> dict[str, Any]:
    """Add the inputs that the settings file does not set yet, and return those that were added."""
    if not inputs:
        return {}
    import tomlkit

    document = tomlkit.parse(read_config(path))
    table = document.setdefault("inputs", tomlkit.table())
    if added := {name: value for name, value in inputs.items() if name not in table}:
        table.update(added)
        save(path, tomlkit.dumps(document))
    return added


def _report_settings(path: Path, is_new: bool, inputs: dict[str, Any]) -> None:
    if not is_new and not inputs:
        say(f"Kept {path} as it is.")
        return
    say(f"Wrote {path}" if is_new else f"Added to {path}")
    for name, value in inputs.items():
        say(f"  {name}: {', '.join(value) if isinstance(value, list) else value}")
    if inputs.keys() - {"tasks"}:
        say("`trimtab run` now reads them and publishes advice.")
    elif is_new:
        say(
            "No journals or logs of sessions were found, so `trimtab run` will read only the "
            "agents' commits. If you have some, name them under [inputs] in trimtab.toml, or try "
            "`trimtab run --discover`."
        )
