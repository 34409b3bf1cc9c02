"""What the classifier reads, whether it came from a journal, a transcript, a record or a task."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from trimtab.inputs.bookkeeping import is_own_note, is_session_note
from trimtab.inputs.journals.boilerplate import line_hash
from trimtab.inputs.journals.entry import BUILT, STATE_FILE, Deed, DeedKind, Entry, Role
from trimtab.inputs.journals.evidence import commits_in, files_in, is_english, own_deeds
from trimtab.inputs.journals.headings import subject_of
from trimtab.inputs.journals.wording import NOTE_SUFFIXES

Ending = Literal[
    "nothing", "notice", "watched", "notes", "changed", "talked", "found", "explained", "looked",
]  # fmt: skip

_MANY = 3
_SENTENCE_FROM = 16
_A_PASSAGE, _AT_LENGTH = 25, 60
"""Lengths in words."""
_CHANGES: tuple[DeedKind, ...] = (
    "commit", "file", "pr_opened", "pr_merged", "pr_linked", "ci_fix", "published", "result",
    "item",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Document:
    title: str = ""
    outcome: str = ""
    deliverables: str = ""
    execution: str = ""
    body: str = ""
    paths: tuple[str, ...] = ()
    commit_subjects: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    made_nothing: bool = False
    """The journal reports no change, so any mention of code is its topic and not its work."""
    made_something: bool = False
    """The journal reports writing or building something, so any checks were only incidental."""
    ending: Ending | None = None
    """How the journal's session turned out, whatever its topic was."""
    routine: str = ""
    """Boilerplate lines that recur across journals. They count only if nothing else matches."""


def journal_document(entry: Entry, recurring: Collection[int] = ()) -> Document:
    routine: list[str] = []
    dropped = set(entry.line_hashes).intersection(recurring)

    def own(role: Role) -> str:
        if not dropped:
            return entry.text_of(role)
        kept: list[str] = []
        for line in entry.text_of(role).splitlines():
            (routine if line_hash(line) in dropped else kept).append(line)
        return "\n".join(kept)

    title, goal = entry.title, entry.text_of("goal")
    if not subject_of(title):  # With a title like "Session 12", use the stated goal instead.
        routine.append(title)
        title, _, goal = goal.partition("\n")
    elif title.count(" ") >= _SENTENCE_FROM:  # A long title is mostly topic, so treat it as a goal.
        title, goal = "", f"{title}\n{goal}"
    deeds = [deed for deed in own_deeds(entry, recurring) if not _is_a_note(deed)]
    kinds = Counter(deed.kind for deed in deeds)
    changes = sum(kinds[kind] for kind in _CHANGES)
    # If the session only edited its own notes, its list items describe that edit, not other work.
    kept_notes = changes == kinds["item"] and any(deed.name == STATE_FILE for deed in deeds)
    ending = _halt(entry, kinds, changes, recurring) or (
        "notes" if kept_notes else _product(entry, kinds, changes, recurring)
    )
    return Document(
        title="\n".join(filter(None, dict.fromkeys((title, entry.topic)))),
        outcome="\n".join(filter(None, (goal, own("outcome")))),
        deliverables=entry.text_of("deliverables"),
        execution=own("execution"),
        body=own("body"),
        paths=_telling_paths(deeds),
        commit_subjects=tuple(commit.subject for commit in commits_in(deeds) if commit.subject),
        made_nothing=entry.sections != () and ending != "changed" and (kept_notes or not changes),
        made_something=any(deed.name == BUILT or deed.kind == "published" for deed in deeds)
        or (changes >= _MANY and "found_nothing" not in entry.stances),
        ending=ending,
        routine="\n".join(routine),
    )


def _is_a_note(deed: Deed) -> bool:
    return deed.kind == "file" and (is_session_note(deed.name) or is_own_note(deed.name))


def _halt(
    entry: Entry, kinds: Counter[DeedKind], changes: int, recurring: Collection[int]
) -> Ending | None:
    """The ending of a session that says it was idle, only watched, was blocked or failed."""
    stances = set(entry.stances)
    has_looked = not stances.isdisjoint(("looked", "watched_ci", "rechecked"))
    if "notice" in stances and not kinds["commit"]:
        return "notice"
    if "idle" in stances:
        return "watched" if has_looked else "nothing"
    if "rechecked" in stances and changes == kinds["commit"]:
        return "watched"
    if "failed" in stances and _words(entry, recurring) >= _AT_LENGTH:
        return "changed"  # A failed attempt described at length still counts as that kind of work.
    if changes or kinds["interaction"] or kinds["finding"] > _MANY:
        return None
    if not stances.isdisjoint(("failed", "dead")):
        return "nothing"
    if not stances.isdisjoint(("found_nothing", "watched_ci")):
        return "watched" if has_looked else "nothing"
    return "nothing" if "blocked" in stances and not has_looked else None


def _product(
    entry: Entry, kinds: Counter[DeedKind], changes: int, recurring: Collection[int]
) -> Ending | None:
    if kinds["finding"] >= _MANY and kinds["finding"] > changes + kinds["interaction"]:
        return "found"
    if kinds["interaction"] > changes:
        return "talked"
    if changes:
        return "changed"
    has_looked = "looked" in entry.stances
    if kinds["finding"] or _words(entry, recurring) >= (_AT_LENGTH if has_looked else _A_PASSAGE):
        return "explained"
    return "looked" if has_looked else None


def _words(entry: Entry, recurring: Collection[int]) -> int:
    """The number of words in the entry, without its goal and boilerplate.

    It is 0 if the entry is not in English, since the rules could not tell what it explains.
    """
    lines = (line for s in entry.sections if s.role != "goal" for line in s.text.split("\n"))
    own = (line for line in lines if line_hash(line) not in recurring)
    return sum(len(line.split()) for line in own) if is_english(entry) else 0


def _telling_paths(deeds: list[Deed]) -> tuple[str, ...]:
    """The files that the entry names, or none if they are just notes among many unnamed changes."""
    paths = files_in(deeds)
    unnamed = sum(deed.kind == "result" for deed in deeds)
    only_notes = all(path.endswith(NOTE_SUFFIXES) for path in paths)
    return () if only_notes and unnamed >= max(_MANY, len(paths)) else paths
