"""`trimtab trust`."""

import os
from pathlib import Path

import click

from trimtab.cli.hooks.installers import HARNESSES
from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import say
from trimtab.core.errors import TrimtabError
from trimtab.core.reach import Reach
from trimtab.core.settings_file import read_settings_file
from trimtab.inputs.finding.settings import search_workspace, with_found
from trimtab.inputs.inventory import Inventory
from trimtab.inputs.permissions import Permission, outside, permissions_asked, without
from trimtab.inputs.workspace import sources_of
from trimtab.request import Request
from trimtab.runs.options import build_request
from trimtab.state import StateDir
from trimtab.trust import Trust, read_trust, write_trust


@click.command("trust")
@common_options
@click.option("--yes", is_flag=True, help="Agree without being asked.")
@click.option("--deny", is_flag=True, help="Refuse, and let runs go on without those settings.")
def command(workspace: Path, state: StateDir, as_json: bool, yes: bool, deny: bool) -> None:
    """Show what the settings ask for, such as to run a program, and agree or refuse."""
    if yes and deny:
        raise click.UsageError("Give --yes or --deny, not both.")
    asked = _all_asked(Request(workspace, state, {}))
    keys = frozenset(each.key for each in asked)
    if not as_json:
        _show(asked, read_trust(workspace))
        if asked and not (yes or deny) and not (yes := click.confirm("Do you agree?")):
            raise TrimtabError("Nothing was changed. To go on without these, add --deny.")
    if (yes or deny) and (asked or read_trust(workspace) != Trust(workspace)):
        write_trust(Trust(workspace, agreed=keys) if yes else Trust(workspace, denied=keys))
    if as_json:
        trust = read_trust(workspace)
        rows = [
            {"name": it.name, "effect": it.effect, "answer": _answer(it, trust)} for it in asked
        ]
        print_json({"workspace": workspace, "asks": rows})
    elif asked:
        done = "Agreed." if yes else "Runs will go on without these."
        say(f"{done} You will be asked again if they change.")


def _all_asked(request: Request) -> list[Permission]:
    """Every permission that the workspace needs.

    That is what its settings ask for, and each link among its inputs and hook files that leads
    outside the workspace.
    """
    workspace, written = request.workspace, read_settings_file(request.workspace)
    asked = permissions_asked(request, written)
    request = build_request(workspace, request.state)
    settings, reach, _ = without(asked, request, written, Reach(str(workspace)))
    settings = with_found(settings, search_workspace(workspace, request.state, settings))
    inventory = Inventory(sources_of(request, settings, reach))
    listings = (inventory.journals, inventory.records, inventory.transcripts, inventory.others)
    links = [it.path for each in listings for it in each.skipped if it.reason == "not_trusted"]
    links += [str(workspace / file) for harness in HARNESSES.values() for file in harness.files]
    for link in links:
        found = outside(workspace, f"the link {os.path.relpath(link, workspace)!a}", link)
        asked += [it for it in found if it.key not in {each.key for each in asked}]
    return asked


def _show(asked: list[Permission], trust: Trust) -> None:
    if not asked:
        say(f"{trust.workspace} asks for nothing that needs your agreement.")
        return
    say(f"{trust.workspace} asks to:", "bold")
    for each in asked:
        answer = _answer(each, trust)
        say(f"  - {each.effect} ({each.name}{f'; {answer} earlier' if answer else ''})")


def _answer(permission: Permission, trust: Trust) -> str | None:
    if trust.agrees_to(permission.key):
        return "agreed"
    return "denied" if trust.has_answered(permission.key) else None
