"""Turns a journal entry into the `Evidence` that its session is graded on.

It uses the entry's *deeds* (what it says was done) and *stances* (how it says the session went).
"""

from collections import Counter
from collections.abc import Collection

from trimtab.core.evidence import MAX_COMMITS, Commit, Evidence
from trimtab.inputs.bookkeeping import is_own_note, material_of, path_role
from trimtab.inputs.journals.entry import (
    BUILT,
    STATE_FILE,
    SUPPORTING,
    Deed,
    DeedKind,
    Entry,
    Stance,
)
from trimtab.inputs.journals.wording import CONVENTIONAL, NOTE_SUFFIXES, bare_words
from trimtab.settings.grading import GradingSettings

_FINDINGS_A_RESULT = 3
_MAX_ITEMS = 3
_CAME_TO_NOTHING = frozenset({"idle", "watched_ci", "failed", "dead", "outage"})
_HALTS = _CAME_TO_NOTHING | {"found_nothing", "blocked"}
_ENGLISH = frozenset(
    bare_words("the and to of is are was were it that with for from this all not but has have")
)
_DEFAULTS = GradingSettings()


def journal_evidence(
    entry: Entry, recurring: Collection[int] = (), settings: GradingSettings = _DEFAULTS
) -> Evidence:
    stances = set(entry.stances)
    deeds = _standing(own_deeds(entry, recurring), stances)
    upkeep = {deed.name for deed in deeds if deed.kind == "upkeep"}
    chores = [deed for deed in deeds if _is_chore(deed, settings)]
    work = [d for d in deeds if d.kind not in SUPPORTING and not _is_chore(d, settings)]
    if marked_time := _marked_time(work, chores, stances):
        deeds, work = chores, []
    # Stopping because all work waits on someone else is restraint, like finding nothing to do.
    stood_down = "found_nothing" in stances or stances & _HALTS == {"blocked"}
    only_journal = "journal" in upkeep and "looked" not in stances and not stood_down
    results, findings = _results([d for d in deeds if not _is_chore(d, settings)], stances)
    kept_state = any(map(_is_state, chores)) or only_journal or (marked_time and not stood_down)
    files = tuple(path for path in files_in(deeds) if not is_own_note(path))
    did_something = bool(entry.deeds or stances - {"dead", "failed"}) or is_english(entry)
    return Evidence(
        commits=commits_in(deeds),
        files=files,
        prs_opened=_count(deeds, "pr_opened"),
        prs_merged=_count(deeds, "pr_merged", except_for=upkeep),
        ci_fixes=min(_count(deeds, "ci_fix"), 2),
        issues_closed=_count(deeds, "issue_closed"),
        published=_count(deeds, "published"),
        interactions=_count(deeds, "interaction") + _count(deeds, "issue_filed"),
        findings=findings,
        verified=any(deed.kind == "verified" for deed in deeds) and any(map(_is_built, work)),
        other_output=results,
        is_account=True,
        active=False if "dead" in stances and not deeds else did_something or None,
        found_nothing="found_nothing" in stances,
        stood_down=stood_down,
        watched_ci="watched_ci" in stances,
        # A note that there was nothing to do does not count as bookkeeping.
        only_bookkeeping=kept_state
        and not (work or results or findings)
        and (STATE_FILE in upkeep or not stood_down),
        blocked="blocked" in stances,
        failed="failed" in stances,
        outage="an error that its journal reports" if "outage" in stances else None,
    )


def is_english(entry: Entry) -> bool:
    """Whether the entry has two common English words. Other languages may share one, like "to"."""
    opening = " ".join([entry.title, *(section.text[:400] for section in entry.sections)])
    return len(_ENGLISH.intersection(bare_words(opening.lower()))) >= 2


def own_deeds(entry: Entry, recurring: Collection[int]) -> list[Deed]:
    """The entry's deeds, except those on boilerplate lines (the hashes in `recurring`).

    If that leaves none, and the entry does not say that it stopped or failed, all are kept: an
    agent's journals may all be worded alike.
    """
    fresh = [deed for deed in entry.deeds if deed.line not in recurring]
    has_conclusion = not _HALTS.isdisjoint(entry.stances)
    return fresh if fresh or has_conclusion else list(entry.deeds)


def _standing(deeds: list[Deed], stances: set[Stance]) -> list[Deed]:
    """The deeds, without those that the entry's own conclusion contradicts."""
    if not stances.isdisjoint(_CAME_TO_NOTHING):
        # "Added" and "changed" then describe attempts or other people's work.
        deeds = [deed for deed in deeds if deed.kind not in ("result", *SUPPORTING)]
    if "failed" in stances and not commits_in(deeds):  # Its edits were never kept.
        deeds = [deed for deed in deeds if deed.kind != "file"]
    if "idle" in stances:  # Its notes only record that it had nothing to do.
        deeds = [d for d in deeds if not (d.kind == "file" and d.name.endswith(NOTE_SUFFIXES))]
    return deeds


def _is_chore(deed: Deed, settings: GradingSettings) -> bool:
    return deed.kind == "upkeep" or (
        deed.kind == "file" and path_role(deed.name, settings) != "output"
    )


def _is_state(chore: Deed) -> bool:
    return chore.name != "journal" if chore.kind == "upkeep" else is_own_note(chore.name)


def _is_built(deed: Deed) -> bool:
    return deed.name == BUILT or (deed.kind == "file" and material_of(deed.name) == "source")


def _marked_time(work: list[Deed], chores: list[Deed], stances: set[Stance]) -> bool:
    """Whether the apparent work is only the session describing, committing or sending its notes."""
    vague = [
        deed
        for deed in work
        if (deed.kind == "result" and deed.name != BUILT)
        or (deed.kind == "commit" and not CONVENTIONAL.match(deed.subject))
        or (deed.kind == "pr_opened" and "idle" in stances and chores)
    ]
    if len(vague) < len(work):
        return False
    if not stances.isdisjoint(("idle", "notice", "rechecked")):
        return True
    upkeep = sum("journal" not in chore.name.lower() for chore in chores)
    return upkeep >= max(len(work), 1) and not any(deed.subject for deed in work)


def _results(deeds: list[Deed], stances: set[Stance]) -> tuple[int, int]:
    """Counts (results, findings): finished work that names no artefact, and things discovered."""
    kinds = Counter(deed.kind for deed in deeds)
    results, findings = kinds["result"], 0
    if results or kinds["file"] or kinds["item"] >= _MAX_ITEMS or stances.isdisjoint(_HALTS):
        results += min(kinds["item"], _MAX_ITEMS)
        findings = min((kinds["finding"] + 1) // _FINDINGS_A_RESULT, _MAX_ITEMS)
    return results, findings


def commits_in(deeds: list[Deed]) -> tuple[Commit, ...]:
    """The distinct commits among the deeds. A journal often mentions one commit several times."""
    subjects: dict[str, str] = {}
    commits = [deed for deed in deeds if deed.kind == "commit"]
    for deed in commits:
        if deed.name and (":" in deed.subject or not subjects.get(deed.name)):
            subjects[deed.name] = deed.subject
    unnamed = list(dict.fromkeys(deed.subject for deed in commits if not deed.name))
    listed = [subject for subject in unnamed if ": " in subject] or unnamed
    chosen = listed if len(listed) > len(subjects) else list(subjects.values())
    return tuple(map(Commit, chosen[:MAX_COMMITS]))


def files_in(deeds: list[Deed]) -> tuple[str, ...]:
    """The distinct files among the deeds, each under the fullest path given for it."""
    paths = list(dict.fromkeys(deed.name for deed in deeds if deed.kind == "file"))
    return tuple(path for path in paths if not any(other.endswith(f"/{path}") for other in paths))


def _count(deeds: list[Deed], kind: DeedKind, except_for: Collection[str] = ()) -> int:
    names = {deed.name for deed in deeds if deed.kind == kind} - set(except_for)
    unnamed = sum(name.startswith("?") for name in names)
    return max(unnamed, len(names) - unnamed)
