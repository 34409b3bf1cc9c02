"""Finds tasks and issues that sessions attempt again and again without progress."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from trimtab.inputs.journals.wording import any_of
from trimtab.inputs.tasks.task import CLOSED
from trimtab.insights.recurring.evidence import History, SessionEvidence
from trimtab.insights.recurring.recurrence import Occurrence, Recurrence, recurs
from trimtab.steering.selector.blocked_tasks import TaskNames

_ACTION = "Split it, say what the last attempts lacked, or take it off the agent's list."
# A bare `#12` is not matched: it is as likely to number a session, a post or a list item.
_NUMBERED = re.compile(r"(?i)\b(?:issue|pr|pull request|ticket|bug)s? ?#(\d+)\b|[(\[]#(\d\d+)\b")
_KEYED = re.compile(
    r"(?<![\w-])(?!UTF|SHA|ISO|RFC|CVE|CWE|GPT|ADR)(?:[A-Z]{2,10}-){1,2}\d+(?![\w-])"
)
_CLAUSE_END = re.compile(r"; | [—–] |,? (?:but|while|whereas) ")
_SETBACK = any_of(r"""
    revert(?:ed|s)|rolled back|gave up|abandoned|no progress|no code|re-?plann\w+|retrying
    attempt (?:#?[2-9]|two|three|four|five|six)|(?:third|fourth|fifth|sixth) (?:attempt|plan|try)
    (?:did ?n[o']t|could ?n[o']t|failed to|never) (?:ship|land|finish|complete|start|fix|make)
    still (?:blocked|stuck|fail\w+|broken|unfinished|not)|(?:is|remains) (?:blocked|stuck)
    (?:deferred|postponed|dropped|skipped|failed|dodge[sd]) again|and dropped
""")
_DONE = re.compile(
    r"(?i)\b(?:close[sd]|merged|land(?:s|ed)|ship(?:s|ped)|fixed|resolved|completed?|done|finished)\b"
)
_NOT = re.compile(r"(?i)\b(?:not|never|neither|until|once|before|be)\b|n't")


def find_stuck_tasks(history: History) -> Iterator[Recurrence]:
    known, by_id = TaskNames(history.tasks), {task.id: task for task in history.tasks}

    def names_in(text: str) -> set[str]:
        numbers = (f"#{worded or bracketed}" for worded, bracketed in _NUMBERED.findall(text))
        found = {*numbers, *_KEYED.findall(text)}
        return known.found_in(text) | {name for name in found if not known.found_in(name)}

    attempts: dict[str, list[Occurrence]] = defaultdict(list)
    advanced: set[str] = set()
    for evidence in history.sessions:
        setbacks, advances = _progress(evidence, names_in)
        for name in sorted(setbacks.keys() - advances):
            if name in advanced:
                advanced.remove(name)
                attempts.pop(name, None)
            attempts[name].append(Occurrence.in_session(evidence, setbacks[name]))
        advanced |= advances
    for name, occurrences in attempts.items():
        if recurs(occurrences):
            task = by_id.get(name)
            title = (
                f"{'Task ' * bool(task)}{name} is taken up again and again, and does not advance"
            )
            resolved = name in advanced or bool(task and task.state in CLOSED)
            yield Recurrence("stuck_task", title, occurrences, _ACTION, (name,), resolved)


def _progress(
    evidence: SessionEvidence, names_in: Callable[[str], set[str]]
) -> tuple[dict[str, str], set[str]]:
    """The session's stalled tasks, each with the sentence that says so, and those it advanced."""
    title = evidence.session.title
    setbacks: dict[str, str] = {}
    advances: set[str] = set()
    for sentence in (title, *evidence.sentences):
        names: set[str] = set()
        for clause in _CLAUSE_END.split(sentence) if names_in(sentence) else ():
            named = names_in(clause)
            names = named or names  # If a clause names no task, keep the previous one.
            if named and _DONE.search(clause) and not _NOT.search(clause):
                advances |= named
            elif _SETBACK.search(clause.lower()):
                setbacks = dict.fromkeys(names, sentence) | setbacks
    own = names_in(title) or ({evidence.claimed_task} if evidence.claimed_task else set())
    if evidence.produced_nothing:
        return dict.fromkeys(own, title or "It came to nothing") | setbacks, advances
    return setbacks, advances | (own - setbacks.keys() if evidence.session.kind else set())
