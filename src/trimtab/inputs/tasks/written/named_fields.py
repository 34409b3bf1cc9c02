"""Maps the field names used in bullets, tables, JSON and YAML to an item's fields.

For example, "Depends on" and `blocked_by` both mean `requires`.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from trimtab.inputs.journals.markdown import plain
from trimtab.inputs.tasks.written.item import Item
from trimtab.inputs.tasks.written.labels import Label, priority_of, status_of

# If an item uses several names for one field, the one listed first here wins.
_NAMES = {
    "title": (
        "title", "task", "item", "issue", "action", "work", "subject", "summary", "feature", "name",
        "request", "question", "todo", "goal", "what", "description", "content", "text",
        "标题", "任务", "事项", "タイトル", "タスク", "課題", "項目", "内容",
        "작업", "tarea", "aufgabe",
    ),
    "id": ("id", "taskid", "key", "编号"),
    "state": ("status", "state", "column", "状态", "狀態", "状態", "ステータス", "상태", "estado"),
    "is_done": ("done", "completed", "complete", "resolved", "finished", "checked"),
    "finished": ("completedat", "closedat", "doneat", "resolvedat", "finishedat"),
    "not_before": ("notbefore", "waituntil", "deferuntil", "snoozeuntil"),
    "priority": ("priority", "prio", "pri", "severity", "优先级", "優先度", "優先", "우선순위"),
    "requires": (
        "blockedby", "dependson", "dependencies", "depends", "deps", "requires", "依赖", "依存",
    ),
    "waits_for": ("waitingfor", "waitingon", "blockedon", "blocker", "blockedreason", "blocked"),
    "assignee": ("needs", "assignee", "assignedto", "owner", "who", "负责人", "担当"),
    "schedule": ("schedule", "cron", "frequency", "cadence", "interval"),
    "tags": ("tags", "labels"),
    "category": ("category", "lane"),
    "next": ("nextaction", "nextstep", "next"),
}  # fmt: skip
_FIELDS = {
    name: (field, place) for field, names in _NAMES.items() for place, name in enumerate(names)
}
_NOTHING = re.compile(r"(?i)\W*(?:none|nothing|null|false|n/?a|no|无|なし)?\W*$")
_TICKS = {"true": "done", "yes": "done", "false": "todo", "no": "todo"}

Fields = Mapping[str, str]


def field_named(name: str) -> str | None:
    return _FIELDS.get(_key(name), (None,))[0]


def known_fields(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The recognised fields that have a value, keyed by Trimtab's names for them."""
    given = ((_FIELDS[key], value) for name, value in pairs if (key := _key(name)) in _FIELDS)
    found: dict[str, str] = {}
    for (field, _), value in sorted(given, key=lambda pair: pair[0]):
        if value.strip() and (field == "is_done" or not _NOTHING.match(value) or status_of(value)):
            found.setdefault(field, value.strip())
    return found


def stated_label(fields: Fields) -> Label | None:
    if fields.get("finished", "")[:4].isdecimal():
        return Label("done")
    ticked = _TICKS.get(fields.get("is_done", "").lower())
    return status_of(fields.get("state", "")) or (Label(ticked) if ticked else None)


def with_label(item: Item, label: Label) -> Item:
    return replace(
        item,
        state=label.state,
        priority=item.priority or label.priority,
        for_owner=label.for_owner or item.for_owner,
        is_current=label.is_current,
    )


def with_fields(item: Item, fields: Fields) -> Item:
    """The item with its fields applied. They override what its heading says."""
    if item.is_open and (label := stated_label(fields)):
        item = with_label(item, label)
    cause = fields.get("waits_for") or (fields.get("state", "") if item.state == "waiting" else "")
    cause = "marked as blocked" if cause.lower() in _TICKS else cause
    return replace(
        item,
        id=plain(fields.get("id", "")) or item.id,
        priority=priority_of(fields.get("priority", "")) or item.priority,
        tags=(*item.tags, *_listed(fields.get("tags", ""))),
        requires=_listed(fields.get("requires", "")),
        category=plain(fields.get("category", "")),
        waits_for=plain(cause),
        assignee=plain(fields.get("assignee", "")),
        not_before=plain(fields.get("not_before", "")),
        next_action=plain(fields.get("next", "")),
        status=plain(fields.get("state", "")),
    )


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _listed(value: str) -> tuple[str, ...]:
    return tuple(filter(None, (part.strip(" []") for part in plain(value).split(","))))
