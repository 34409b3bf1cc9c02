"""What a project's `.beads` folder says about its statuses, its types and its export."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from trimtab.core.errors import Skipped
from trimtab.inputs.tasks import fields
from trimtab.inputs.tasks.config_files import read_config

CONFIG, POLICY = "config.yaml", "policy.yaml"
_EXPORTS = ("issues.jsonl", "beads.jsonl")
_STATES = {
    "open": "todo", "in_progress": "active", "hooked": "active", "blocked": "waiting",
    "deferred": "someday", "pinned": "someday", "closed": "done",
}  # fmt: skip
_STATE_OF_CATEGORY = {"active": "todo", "wip": "active", "done": "done", "frozen": "someday"}
_NOT_WORK = frozenset({"merge-request", "gate", "molecule", "message", "agent", "role", "rig"})
_READY_GROUP = "workflow.status_groups.ready"
"""How `br`, the port to Rust, lists the statuses that it offers."""


class Config(NamedTuple):
    states: Mapping[str, str]
    """By status. Only `todo` is offered."""
    not_work: frozenset[str]
    exports: tuple[str, ...]
    """The names that its export may have, the likeliest first."""


def beads_config(folder: Path, skipped: list[Skipped]) -> Config:
    written = read_config(folder / CONFIG, ("status.custom", "types.infra", "export.path"), skipped)
    custom = (it.lower().partition(":") for it in fields.items(written.get("status.custom")))
    states = {
        name.strip(): _STATE_OF_CATEGORY.get(category.strip(), "waiting")
        for name, _, category in custom
    } | _STATES
    policy = read_config(folder / POLICY, (_READY_GROUP,), skipped)
    if group := fields.items(policy.get(_READY_GROUP)):
        states |= {"open": "waiting"} | {name.lower(): "todo" for name in group}
    # A bare name, so that the file cannot lead out of its folder.
    export = fields.text(written.get("export.path")).removeprefix("./")
    named = [export] if export.endswith(".jsonl") and Path(export).name == export else []
    return Config(
        states, _NOT_WORK.union(fields.items(written.get("types.infra"))), (*named, *_EXPORTS)
    )
