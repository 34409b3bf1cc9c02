"""Which files and items are still kept up, by what git and the sessions show."""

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
    """Outside a list of work, an item needs a label, or a sign that the list is worked through."""
    if source.is_list:
        return list(items)
    if not (source.is_entry or source.is_rewritten or source.edits > 1):
        return [item for item in items if item.form == "page"]
    is_worked = source.is_rewritten and not source.is_entry
    ticked = {item.form for item in items if is_worked and not item.is_open} & {"checklist"}
    marked = (item for item in items if item.is_labelled or item.form in {*ticked, "page"})
    kept = (item for item in marked if not _is_a_remark(item, source, people))
    # Only a list of work keeps track of what has been started.
    return [replace(it, state="todo") if it.state == "active" else it for it in kept]


def _is_a_remark(item: Item, source: Source, people: frozenset[str]) -> bool:
    """A blocker that is not the owner's to clear, or the status of something in a report."""
    if item.form != "board" or item.is_owners(people):
        return False
    return source.is_entry if item.status else item.state == "waiting"


def checked(item: Item, source: Source, activity: Activity) -> Item:
    """The item, closed if a later commit did it or if nobody tends it any more."""
    if not (item.is_open and item.written and item.tended):
        return item
    if subject := next(_commits_that_did(item, item.written, source, activity), None):
        return replace(item, state="done", stale=f"seems done by the commit “{subject}”")
    life = None if source.is_named else _life_of(item, source)
    if life and activity.has_moved_on(item.tended, *life):
        return replace(item, state="expired", stale=f"out of date: {age_of(item.tended, activity)}")
    return item


def _life_of(item: Item, source: Source) -> Life | None:
    """None for the backlog of a list that is kept up, which may wait for as long as it likes."""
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
    """A commit that changed the list too would have closed the item, had it finished it."""
    name, to_create = terms(name_of(item.title)), _TO_CREATE.match(item.title)
    later = activity.commits_after(written) if item.state == "todo" else ()
    reverts = " ".join(it.subject for it in later if it.subject.startswith("Revert"))
    for commit in later:
        made_it = to_create and any(root_of(path, [to_create[1]]) for path in commit.paths)
        says_so = _is_about(commit.subject, name, item.id) and not _is_partial(commit.subject, item)
        if (made_it or says_so) and not (source.path in commit.paths or commit.subject in reverts):
            yield commit.subject


def _is_partial(subject: str, item: Item) -> bool:
    """It only plans or prepares the work, unless to do so is the work."""
    return not terms(" ".join(_PLANS.findall(subject))) <= terms(item.title)


def _is_about(subject: str, name: frozenset[str], id: str) -> bool:
    if len(id) >= _SHORTEST_ID and id in subject:
        return bool(re.search(rf"(?<![\w-]){re.escape(id)}(?![\w-]|\.\d)", subject))
    return len(name) >= SHORTEST_NAME and covers(terms(subject), name)
