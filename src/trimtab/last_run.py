"""`last-run.json`: what the last whole run saw, so that an idle refresh costs only an inventory."""

import json
import os
import re
import shlex
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from trimtab.core.versions import digest, package_version
from trimtab.inputs.finding.search import finds_other_places
from trimtab.inputs.inventory import Inventory, Sources, can_be_read
from trimtab.inputs.transcripts.locations import harness_folders
from trimtab.state import StateDir, read_document, write_document
from trimtab.trust import trust_file, trusts_everything

_SUGGESTION = re.compile(r"`trimtab (?!demo)([^`]+)`")


class Request(NamedTuple):
    """What a run is asked to do."""

    workspace: Path
    state: StateDir
    inputs: dict[str, Any]
    """Laid over the `[inputs]` table."""
    as_of: str | None = None
    force: bool = False
    """Read and grade everything again."""

    @classmethod
    def repeating(cls, options: dict[str, Any], state: StateDir) -> "Request | None":
        """The request behind the `options` that `status.json` keeps, if they name a workspace."""
        if "workspace" not in options:
            return None
        return cls(Path(options["workspace"]), state, options["inputs"], options["as_of"])

    def options(self) -> dict[str, Any]:
        return {"workspace": str(self.workspace), "inputs": self.inputs, "as_of": self.as_of}

    def command(self, name: str, *arguments: str) -> str:
        """A command line that works from any folder. A run keeps the options that it lacks."""
        words = ["trimtab", name, *arguments, "-w", str(self.workspace)]
        if self.state.root != StateDir.of(self.workspace).root:
            words += ["--state-dir", str(self.state.root)]
        options = {"run": self.inputs | {"as-of": self.as_of}, "up": self.inputs}.get(name, {})
        missing = {key: given for key, given in options.items() if f"--{key}" not in arguments}
        return shlex.join(words + option_words(missing))

    def pasteable(self, text: str) -> str:
        """The text, with each short command that it quotes made whole."""

        def whole(found: re.Match[str]) -> str:
            words = found[1].split()
            return found[0] if "-w" in words or not words else f"`{self.command(*words)}`"

        return _SUGGESTION.sub(whole, text)

    def digest(self) -> str:
        from_environment = sorted(
            f"{name}={value}"
            for name, value in os.environ.items()
            if name.upper().startswith("TRIMTAB_") and "__" in name
        )
        asked = json.dumps([str(self.workspace), self.inputs, self.as_of], sort_keys=True)
        folders = map(str, harness_folders(os.environ))
        trust = f"{trust_file(self.workspace)} {trusts_everything()}"
        return digest(asked, package_version(), trust, *from_environment, *folders)


def option_words(options: dict[str, Any]) -> list[str]:
    words: list[str] = []
    for option, given in options.items():
        for value in filter(None, given if isinstance(given, list | tuple) else [given]):
            words += [f"--{option}"] if value is True else [f"--{option}", value]
    return words


class Check(NamedTuple):
    reason: str | None
    """Why a run is needed, or None."""
    inventory: Inventory | None = None


def remember(request: Request, inventory: Inventory, due: datetime) -> None:
    write_document(
        request.state.last_run,
        {
            "request": request.digest(),
            "sources": inventory.sources,
            "seen": list(inventory.digests()),
            "unread": sorted(inventory.unread),
            "due": due.isoformat(),
        },
    )


def check_for_work(request: Request, now: datetime) -> Check:
    state = request.state
    last = read_document(state.last_run)
    outputs = (state.recommendation, state.status, state.snapshot, state.report, state.warehouse)
    if not last or not all(path.exists() for path in outputs):
        return Check("no finished run")
    if last["request"] != request.digest():
        return Check("the options or the code changed")
    if request.as_of is None and now >= datetime.fromisoformat(last["due"]):
        return Check("a refresh is due")
    if any(map(can_be_read, last.get("unread", ()))):
        return Check("an input can be read again")
    inventory = Inventory(Sources.from_json(last["sources"]))
    changed = any(
        found != seen for found, seen in zip(inventory.digests(), last["seen"], strict=True)
    )
    if not changed and finds_other_places(state):
        return Check("other journals or tasks were found")
    return Check("the inputs changed" if changed else None, inventory)


class LastPublished(NamedTuple):
    """What the advice that now stands was made from."""

    options: dict[str, Any]
    """The input options of its run."""
    inputs: dict[str, Any]
    """Where it read sessions, by option or setting."""
    sessions: int
    acceptances: int = 0
    """How many alerts had been accepted by then."""


def remember_published(state: StateDir, published: LastPublished) -> None:
    write_document(state.last_published, published._asdict())


def last_published(state: StateDir) -> LastPublished | None:
    if stored := read_document(state.last_published):
        return LastPublished(*(stored[name] for name in LastPublished._fields))
    # The first release did not write that file.
    status, advice = read_document(state.status), read_document(state.recommendation)
    if not status or not advice:
        return None
    sessions = advice.get("coverage", {}).get("sessions", 0)
    return LastPublished(status.get("request", {}).get("inputs", {}), {}, sessions)


# Dagster builds resources from plain configuration, so an object cannot be passed through it.
_handed_over: dict[Path, Inventory] = {}


def hand_over_inventory(request: Request, inventory: Inventory) -> None:
    """Spare a run that starts in this process from listing every file a second time."""
    _handed_over[request.state.root] = inventory


def take_inventory(request: Request) -> Inventory | None:
    return _handed_over.pop(request.state.root, None)
