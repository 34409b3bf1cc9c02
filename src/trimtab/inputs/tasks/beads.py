"""Reads tasks from the beads issue tracker, which exports its database as JSON lines."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import orjson

from trimtab.core.errors import InputError, Skipped
from trimtab.core.limits import MAX_RECORD_LINE_BYTES, MAX_RECORDS_ARRAY_BYTES
from trimtab.core.text import one_line, printable
from trimtab.core.text_files import open_input, text_lines
from trimtab.inputs.finding.tree import Place, Tree
from trimtab.inputs.tasks import fields
from trimtab.inputs.tasks.config_files import read_config
from trimtab.inputs.tasks.links import link, with_open_parts
from trimtab.inputs.tasks.task import PRIORITIES, Task, TaskReader

NAME = "beads"
_LINES_SAMPLED = 20
_DEEPEST_TRACKER = 2
_PRIORITIES = {"0": "urgent", "1": "high", "2": "medium", "3": "low", "4": "low"}
_FLAGS_OF_NO_WORK = ("pinned", "ephemeral", "is_template")
_FAILURES = (
    "failed", "rejected", "wontfix", "won't fix", "canceled", "cancelled", "abandoned", "blocked",
    "error", "timeout", "aborted",
)  # fmt: skip


_CONFIG, _POLICY = "config.yaml", "policy.yaml"
_EXPORTS = ("issues.jsonl", "beads.jsonl")
_STATES = {
    "open": "todo", "in_progress": "active", "hooked": "active", "blocked": "waiting",
    "deferred": "someday", "pinned": "someday", "closed": "done",
}  # fmt: skip
_STATE_OF_CATEGORY = {"active": "todo", "wip": "active", "done": "done", "frozen": "someday"}
_NOT_WORK = frozenset({"merge-request", "gate", "molecule", "message", "agent", "role", "rig"})
_READY_GROUP = "workflow.status_groups.ready"
"""The setting in which `br`, the Rust port of beads, lists the statuses that count as ready."""


Issue = dict[str, Any]


class _Config(NamedTuple):
    states: Mapping[str, str]
    """The task state for each beads status. Only `todo` tasks are offered to agents."""
    not_work: frozenset[str]
    exports: tuple[str, ...]
    """The names that its export may have, the likeliest first."""


def find(tree: Tree, folders: Sequence[PurePosixPath]) -> Iterator[Place]:
    for folder in folders:
        if folder.name == ".beads" and len(folder.parts) <= _DEEPEST_TRACKER:
            yield Place(str(folder), NAME)


def owns(place: Path) -> bool:
    if _folder(place).name == ".beads" or place.suffix != ".jsonl":
        return _folder(place).name == ".beads"
    try:
        lines = text_lines(open_input(place, MAX_RECORDS_ARRAY_BYTES), MAX_RECORD_LINE_BYTES)
        return any('"issue_type"' in line for line in islice(lines, _LINES_SAMPLED))
    except InputError:  # Claim the file, so that `read` reports the error.
        return True


def companions(place: Path) -> list[Path]:
    folder = _folder(place)
    return [*_exports(place, _read_config(folder, [])), folder / _CONFIG, folder / _POLICY]


def read(places: Sequence[Path], reader: TaskReader) -> list[Task]:
    tasks = []
    for place in filter(Path.exists, places):
        config = _read_config(_folder(place), reader.skipped)
        file = next(filter(Path.exists, _exports(place, config)), None)
        try:
            if file is None:
                raise InputError(
                    "no_export", "to offer its issues, `bd export -o issues.jsonl` here"
                )
            tasks += _Tracker(file, _read_issues(file, reader), config, reader).tasks()
        except InputError as error:
            reader.skip(file or place, error)
    return tasks


def _folder(place: Path) -> Path:
    return place.parent if place.suffix == ".jsonl" else place


def _exports(place: Path, config: _Config) -> list[Path]:
    return [place] if place.suffix == ".jsonl" else [place / name for name in config.exports]


def _read_issues(file: Path, reader: TaskReader) -> dict[str, Issue]:
    """The issues by id. If a merge left two lines for one issue, the one updated last wins."""
    issues: dict[str, Issue] = {}

    def updated(issue: Issue) -> float:
        moment = fields.time(issue.get("updated_at"), reader.zone)
        return moment.timestamp() if moment else 0

    lines = text_lines(open_input(file, MAX_RECORDS_ARRAY_BYTES), MAX_RECORD_LINE_BYTES)
    for number, line in enumerate(lines, 1):
        try:
            issue = orjson.loads(line) if line.strip() else {}
        except orjson.JSONDecodeError:
            issue = None
        if not isinstance(issue, dict):
            reader.skip(file, InputError("bad_task", "not a JSON object, or too long", number))
        elif issue.get("_type", "issue") == "issue" and (id := fields.text(issue.get("id"))):
            issue["_line"] = number
            issues[id] = max(issue, issues.get(id, issue), key=updated)
    return issues


class _Tracker:
    def __init__(
        self, file: Path, issues: Mapping[str, Issue], config: _Config, reader: TaskReader
    ) -> None:
        self.file, self.config, self.reader = file, config, reader
        self.deleted = {id for id, issue in issues.items() if _status(issue) == "tombstone"}
        self.issues = {id: issue for id, issue in issues.items() if id not in self.deleted}
        self.children: defaultdict[str, list[str]] = defaultdict(list)
        for id in self.issues:
            for parent in self._targets(id, "parent-child"):
                self.children[parent].append(id)

    def tasks(self) -> list[Task]:
        unsettled = {id for id in self.issues if not self._is_settled(id)}
        tasks = {task.id: task for task in link(map(self._task, self.issues), holding=unsettled)}
        held = [id for id, task in tasks.items() if task.requires and id in unsettled]
        reached = set(held)
        for parent in held:  # The list grows as blocked children block their own children.
            for child in self.children[parent]:
                if child not in reached and child in unsettled:
                    tasks[child] = tasks[child].blocked(f"its parent {parent} is blocked")
                    reached.add(child)
                    held.append(child)
        parts = ((child, parent) for parent, ids in self.children.items() for child in ids)
        return with_open_parts(list(tasks.values()), parts)

    def _task(self, id: str) -> Task:
        issue, zone = self.issues[id], self.reader.zone
        priority = fields.text(issue.get("priority", 0)).upper().removeprefix("P")
        task = Task(
            id=id,
            system=NAME,
            file=printable(str(self.file)),
            line=issue["_line"],
            title=fields.text(issue.get("title")),
            state=self._state(issue),
            priority=PRIORITIES.get(_PRIORITIES.get(priority, ""), 0),
            created=fields.time(issue.get("created_at"), zone),
            tags=fields.items(issue.get("labels")),
        )
        task = self.reader.admit(task, fields.text(issue.get("description")))
        if task.state == "unknown":
            fault = fields.not_one_of("status", _status(issue), self.config.states)
            task = task.faulty(f"{fault}: list it under `status.custom` in {_CONFIG}")
        if not task.priority:
            task = task.noting(fields.not_one_of("priority", priority, _PRIORITIES))
        if blocker := self._blocker(id):
            task = task.blocked(blocker)
        return self._deferred(self._with_requirements(task))

    def _state(self, issue: Issue) -> str:
        """The issue's task state. One that is deferred until a date counts as open, and waits."""
        has_an_end = _status(issue) == "deferred" and fields.time(
            issue.get("defer_until"), self.reader.zone
        )
        return self.config.states.get("open" if has_an_end else _status(issue), "unknown")

    def _blocker(self, id: str) -> str | None:
        issue = self.issues[id]
        if (state := self._state(issue)) == "active":
            return "in progress: someone has claimed it"
        if state != "todo":
            return f"status is {one_line(_status(issue), 60)}"
        if (kind := fields.text(issue.get("issue_type"))) in self.config.not_work:
            return f"of type {kind}, which is not work"
        if flag := next((flag for flag in _FLAGS_OF_NO_WORK if issue.get(flag)), None):
            return f"marked `{flag}`, and so not work"
        for other in self._targets(id, "conditional-blocks"):
            outcome = fields.text(self.issues.get(other, {}).get("close_reason")).lower()
            if self._is_settled(other) and not any(word in outcome for word in _FAILURES):
                return f"was to run only if {other} failed"
        return None

    def _with_requirements(self, task: Task) -> Task:
        required = [
            *self._targets(task.id, "blocks"),
            *self._targets(task.id, "conditional-blocks"),
        ]
        for edge in self._edges(task.id, "waits-for"):
            children = self.children[fields.text(edge.get("depends_on_id"))]
            needs_one = "any-children" in str(edge.get("metadata"))
            if not (needs_one and any(map(self._is_settled, children))):
                required += children
        for name in required:
            if name not in self.issues and name not in self.deleted:
                task = task.noting(f"requires {one_line(name, 80)}, which is missing and ignored")
        unmet = (name for name in required if name in self.issues and not self._is_settled(name))
        return replace(task, requires=tuple(unmet))

    def _deferred(self, task: Task) -> Task:
        for id in (task.id, *self._targets(task.id, "parent-child")):
            written = self.issues.get(id, {}).get("defer_until")
            until = fields.time(written, self.reader.zone)
            if not until and fields.is_given(written):
                task = task.noting(fields.not_a_time("defer_until", written))
            task = task.asleep_until(until, self.reader.now)
        return task

    def _is_settled(self, id: str) -> bool:
        return id in self.issues and _status(self.issues[id]) in ("closed", "pinned")

    def _targets(self, id: str, kind: str) -> list[str]:
        return [fields.text(edge.get("depends_on_id")) for edge in self._edges(id, kind)]

    def _edges(self, id: str, kind: str) -> Iterator[dict[str, Any]]:
        edges = self.issues[id].get("dependencies")
        for edge in edges if isinstance(edges, list) else ():
            if isinstance(edge, dict) and edge.get("type", "blocks") == kind:
                yield edge


def _status(issue: Issue) -> str:
    return fields.text(issue.get("status")).lower() or "open"


def _read_config(folder: Path, skipped: list[Skipped]) -> _Config:
    """What a `.beads` folder says about its statuses, its types and its export."""
    written = read_config(
        folder / _CONFIG, ("status.custom", "types.infra", "export.path"), skipped
    )
    custom = (it.lower().partition(":") for it in fields.items(written.get("status.custom")))
    states = {
        name.strip(): _STATE_OF_CATEGORY.get(category.strip(), "waiting")
        for name, _, category in custom
    } | _STATES
    policy = read_config(folder / _POLICY, (_READY_GROUP,), skipped)
    if group := fields.items(policy.get(_READY_GROUP)):
        states |= {"open": "waiting"} | {name.lower(): "todo" for name in group}
    # Accept only a bare file name, so that the setting cannot point outside the folder.
    export = fields.text(written.get("export.path")).removeprefix("./")
    named = [export] if export.endswith(".jsonl") and Path(export).name == export else []
    return _Config(
        states, _NOT_WORK.union(fields.items(written.get("types.infra"))), (*named, *_EXPORTS)
    )
