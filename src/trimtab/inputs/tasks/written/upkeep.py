"""Decides from commits and sessions which files and items are still maintained ("kept up")."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from trimtab.core.reach import root_of
from trimtab.core.text import plural
from trimtab.inputs.tasks.written.activity import Activity
from trimtab.inputs.tasks.written.item import Item
from trimtab.inputs.tasks.written.likeness import SHORTEST_NAME, covers, name_of, terms
from trimtab.inputs.tasks.written.source import (
    CURRENT_WORK_LIFE,
    ENTRY_LIFE,
    NEXT_STEPS_LIFE,
    NOTE_LIFE,
    Life,
    Source,
)

_SHORTEST_ID = 4
_TO_CREATE = re.compile(r"(?i)(?:create|scaffold|创建|新建) *([\w.-]+(?:/[\w.-]+)+|\w+\.\w+)")
_PLANS = re.compile(
    r"(?i)\b(?:plan(?:s|ned|ning)?|queue[ds]?|to-?do|backlog|claim\w*|start\w*|wip|propos\w+|draft\w*"
    r"|revert\w*|attempt\w*|investigat\w+|block\w+|partial\w*|prepar\w+|defer\w*|next|tasks|part"
    r"|refs?|see|tests?|failing)\b"
)


def is_kept_up(source: Source, activity: Activity) -> bool:
    changed = source.changed if source.is_list or source.is_entry else source.folder_changed
    return not activity.has_moved_on(changed or source.changed, *source.life)


def work_in(source: Source, items: Sequence[Item], people: frozenset[str]) -> list[Item]:
    """The items of a file that count as work. In a file that is a list of work, all do.

    Elsewhere an item needs a label such as "To do", or ticked checkboxes in the same file.
    """
    if source.is_list:
        return list(items)
    if not (source.is_entry or source.is_rewritten or source.edits > 1):
        return [item for item in items if item.form == "page"]
    is_worked = source.is_rewritten and not source.is_entry
    ticked = {item.form for item in items if is_worked and not item.is_open} & {"checklist"}
    marked = (item for item in items if item.is_labelled or item.form in {*ticked, "page"})
    kept = (item for item in marked if not _is_a_remark(item, source, people))
    # Only a list of work is trusted to say what has been started.
    return [replace(it, state="todo") if it.state == "active" else it for it in kept]


def _is_a_remark(item: Item, source: Source, people: frozenset[str]) -> bool:
    """Whether the item only reports a status, or a blocker that the owner need not clear."""
    if item.form != "board" or item.is_owners(people):
        return False
    return source.is_entry if item.status else item.state == "waiting"


def checked(item: Item, source: Source, activity: Activity) -> Item:
    """The item, marked done if a later commit did the work, or expired if it has gone stale."""
    if not (item.is_open and item.written and item.tended):
        return item
    if subject := next(_commits_that_did(item, item.written, source, activity), None):
        return replace(item, state="done", stale=f"seems done by the commit “{subject}”")
    life = None if source.is_named else _life_of(item, source)
    if life and activity.has_moved_on(item.tended, *life):
        return replace(item, state="expired", stale=f"out of date: {age_of(item.tended, activity)}")
    return item


def _life_of(item: Item, source: Source) -> Life | None:
    """How long the item may go unchanged. None for a list's backlog, which never expires."""
    if source.is_entry:
        return ENTRY_LIFE
    if item.is_current:
        return CURRENT_WORK_LIFE
    if source.is_list or item.form == "page":
        return None
    if item.form == "next steps":
        return NEXT_STEPS_LIFE if source.is_state else NOTE_LIFE
    return source.life


def age_of(time: datetime, activity: Activity) -> str:
    days = plural((activity.end - time).days, "day")
    commits = len(activity.commits_after(time))
    return f"unchanged for {days}" + (f" and {plural(commits, 'commit')}" if commits else "")


def _commits_that_did(
    item: Item, written: datetime, source: Source, activity: Activity
) -> Iterator[str]:
    """The subjects of later commits that seem to have done the item.

    A commit that also changed the item's file is ignored: it would have ticked off finished work.
    """
    name, to_create = terms(name_of(item.title)), _TO_CREATE.match(item.title)
    later = activity.commits_after(written) if item.state == "todo" else ()
    reverts = " ".join(it.subject for it in later if it.subject.startswith("Revert"))
    for commit in later:
        made_it = to_create and any(root_of(path, [to_create[1]]) for path in commit.paths)
        says_so = _is_about(commit.subject, name, item.id) and not _is_partial(commit.subject, item)
        if (made_it or says_so) and not (source.path in commit.paths or commit.subject in reverts):
            yield commit.subject


def _is_partial(subject: str, item: Item) -> bool:
    """Whether the commit only plans or prepares the work, and the item asks for more than that."""
    return not terms(" ".join(_PLANS.findall(subject))) <= terms(item.title)


def _is_about(subject: str, name: frozenset[str], id: str) -> bool:
    if len(id) >= _SHORTEST_ID and id in subject:
        return bool(re.search(rf"(?<![\w-]){re.escape(id)}(?![\w-]|\.\d)", subject))
    return len(name) >= SHORTEST_NAME and covers(terms(subject), name)
