"""Finds what is added to lists again and again: the same next step, or the same queue entry."""

import re
from collections import defaultdict
from collections.abc import Iterator

from trimtab.inputs.tasks.task import CLOSED
from trimtab.inputs.tasks.written.labels import label_of, status_of, words
from trimtab.inputs.tasks.written.later import is_for_later
from trimtab.inputs.tasks.written.likeness import covers, name_of, terms
from trimtab.insights.recurring.added_lines import AddedLine
from trimtab.insights.recurring.evidence import History
from trimtab.insights.recurring.grouping import group_similar, masked, usual_words, wording
from trimtab.insights.recurring.recurrence import Occurrence, Recurrence, in_typical_words, recurs
from trimtab.insights.recurring.trouble import DID_NOTHING, is_for_the_owner

FEWEST_WORDS = 3
SAME_ENTRY = 0.8
FEWEST_ENTRIES = 8
_STATUS_NOTE = re.compile(r"(?i)\. |\b(?:nothing|still|don't)\b|(?:\S+ ){16}")
"""Matches a title that is a status note, and not a single thing to do."""
_QUEUE = words(r"queue|approvals?|requests?|inbox|outbox|pending|escalations?|alerts?", "队列|承認")
_DO_OR_DROP = "Make it the next session's only task, split it, or take it off the list."
_ANSWER_IT = "Do it or say no, so that sessions stop asking."
_ANSWER_THEM = "Answer them, and change the rule or setting that keeps raising them."
_STOP_THE_SOURCE = (
    "Deal with the entry once, and have whatever adds it look for an earlier one first."
)


def find_carried_items(history: History) -> Iterator[Recurrence]:
    """Find next steps that sessions keep listing and never do.

    Only open tasks count, since the task reader has already told real work from routine lines.
    """
    planned = [
        Occurrence.in_commit(commit, line)
        for commit in history.commits
        for line in commit.lines
        if commit.by and _is_left_for_later(line)
    ]
    for task in history.tasks:
        name = wording(name_of(task.title))
        if task.state in CLOSED or len(name) < FEWEST_WORDS or _STATUS_NOTE.search(task.title):
            continue
        if is_for_later([task.title, task.heading], history.sessions[-1].session.time):
            continue
        # Match numbers too, since a line whose numbers keep changing reports progress.
        named, longest = terms(name_of(task.title)), 3 * len(wording(task.title))
        occurrences = [
            each
            for each in planned
            if covers(terms(each.text), named) and len(each.words) <= longest
        ]
        # Sessions titled after the task are working on it, which may well take several sessions.
        titles = (each.by.session.title for each in occurrences if each.by)
        worked_on = sum(2 * len(name & wording(title)) >= len(name) for title in titles)
        if recurs(occurrences, history.beyond_chance) and 2 * worked_on < len(occurrences):
            needs_owner = task.needs == "owner"
            yield Recurrence(
                "stuck_task",
                f"This keeps being listed as a next step, and is never done: {task.title}",
                occurrences,
                _ANSWER_IT if needs_owner else _DO_OR_DROP,
                tasks=(task.id,),
                needs_owner=needs_owner,
                topic=name,
            )


def _is_left_for_later(line: AddedLine) -> bool:
    own = status_of(line.text.lstrip("->* "))
    label = own or label_of(line.heading)
    return label is not None and label.state not in CLOSED and not label.is_vague


def _is_an_entry(text: str) -> bool:
    """Whether the line has enough words to be a whole entry, not just a link or a numeric field."""
    has_several_words = len(wording(masked(text))) > FEWEST_WORDS
    return has_several_words and (text.count(" ") >= FEWEST_WORDS or not text.isascii())


def find_repeated_entries(history: History) -> Iterator[Recurrence]:
    """Find entries that keep being appended to a queue or a log.

    Logs normally repeat themselves, so there only entries that report doing nothing count.
    """
    by_file: dict[str, list[Occurrence]] = defaultdict(list)
    for commit in history.commits:
        for line in commit.lines:
            name = line.path.rpartition("/")[2]
            is_a_log = name.endswith((".log", ".jsonl", ".csv", ".tsv")) or "log" in wording(name)
            counts = _QUEUE.search(name) or (is_a_log and DID_NOTHING.search(line.text))
            if counts and line.path in commit.appended and _is_an_entry(line.text):
                by_file[line.path].append(Occurrence.in_commit(commit, line))
    for path, entries in by_file.items():
        group = next(iter(group_similar(entries, lambda each: each.words, SAME_ENTRY)), [])
        if len(group) >= FEWEST_ENTRIES and recurs(group):
            needs_owner = is_for_the_owner([path, group[-1].text])
            lead = (
                "Requests to you pile up in"
                if needs_owner
                else "The same entry keeps being added to"
            )
            yield Recurrence(
                "repeated_line",
                f"{lead} {path}: {in_typical_words(group)}",
                group,
                _ANSWER_THEM if needs_owner else _STOP_THE_SOURCE,
                needs_owner=needs_owner,
                topic=usual_words([each.words for each in group]),
            )
