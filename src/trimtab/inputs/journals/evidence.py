"""What a journal shows that its session did."""

import re
from collections import Counter
from collections.abc import Collection

from trimtab.core.evidence import MAX_COMMITS, Commit, Evidence
from trimtab.inputs.bookkeeping import path_role
from trimtab.inputs.journals.entry import (
    BUILT,
    STATE_FILE,
    SUPPORTING,
    Deed,
    DeedKind,
    Entry,
    Stance,
)
from trimtab.inputs.journals.wording import CONVENTIONAL, NOTE_SUFFIXES, OWN_NOTE
from trimtab.inputs.journals.write_up import MAX_PASSAGES, is_english, passages
from trimtab.settings.grading import GradingSettings

_DEFAULTS = GradingSettings()
_FINDINGS_A_RESULT = 3
_MAX_ITEMS = 3
_CAME_TO_NOTHING = frozenset({"idle", "watched_ci", "failed", "dead", "outage"})
_HALTS = _CAME_TO_NOTHING | {"found_nothing", "blocked"}
_PLAIN = frozenset({"looked"})
_ABOUT_A_PR = re.compile(r"(?i)\b(?:prs?|pull request|review\w*|comments?|check|ci)\b")
_OWN_JOURNAL = "JOURNAL.md"


def journal_evidence(
    entry: Entry, recurring: Collection[int] = (), settings: GradingSettings = _DEFAULTS
) -> Evidence:
    deeds = own_deeds(entry, recurring)
    stances = set(entry.stances)
    upkeep = {deed.name for deed in deeds if deed.kind == "upkeep"}
    if not stances.isdisjoint(_CAME_TO_NOTHING):
        # By its own conclusion, "added" and "changed" describe attempts or other people's work.
        deeds = [deed for deed in deeds if deed.kind not in ("result", *SUPPORTING)]
    if "failed" in stances and not commits_in(deeds):  # Its edits were never kept.
        deeds = [deed for deed in deeds if deed.kind != "file"]
    if "idle" in stances:  # What it wrote down was that it had nothing to do.
        deeds = [d for d in deeds if not (d.kind == "file" and d.name.endswith(NOTE_SUFFIXES))]
    chores = [deed for deed in deeds if _is_chore(deed, settings)]
    work = [d for d in deeds if d.kind not in SUPPORTING and not _is_chore(d, settings)]
    kept_state = any(map(_is_state, chores))
    if _is_only_wrapping(work, chores, stances):
        deeds, work = chores, []
    elif "inward" in stances and not _reaches_outward(deeds, work):
        deeds, work, kept_state = chores, [], kept_state or bool(work)
    marked_time = _marked_time(deeds, work, stances)
    if marked_time:
        deeds = chores
    # Stopping because all work waits on someone else is restraint too.
    found_nothing = "found_nothing" in stances or stances & _HALTS == {"blocked"}
    only_journal = "journal" in upkeep and "looked" not in stances
    did_something = bool(entry.deeds or stances - {"dead", "failed"}) or is_english(entry)
    commits = commits_in(deeds)
    results = _results([d for d in deeds if not _is_chore(d, settings)], stances)
    # Beside a commit or an edit to its own notes, its prose only describes that.
    if stances <= _PLAIN and not (commits or kept_state) and results < MAX_PASSAGES:
        results = max(results, passages(entry, recurring))
    files = tuple(path for path in files_in(deeds) if not OWN_NOTE.search(path))
    return Evidence(
        commits=commits,
        files=files or ((_OWN_JOURNAL,) if only_journal else ()),
        prs_opened=_count(deeds, "pr_opened") or int(_links_own_pr(entry, deeds)),
        prs_merged=_count(deeds, "pr_merged", except_for=upkeep),
        ci_fixes=min(_count(deeds, "ci_fix"), 2),
        issues_closed=_count(deeds, "issue_closed"),
        published=_count(deeds, "published"),
        interactions=_count(deeds, "interaction") + _count(deeds, "issue_filed"),
        other_output=results,
        active=False if "dead" in stances and not deeds else did_something or None,
        found_nothing="found_nothing" in stances,
        stood_down=found_nothing,
        watched_ci="watched_ci" in stances,
        # Noting down that there was nothing to do is part of looking.
        only_bookkeeping=marked_time
        or (kept_state and not (work or results) and (STATE_FILE in upkeep or not found_nothing)),
        blocked="blocked" in stances,
        failed="failed" in stances,
        outage="an error that its journal reports" if "outage" in stances else None,
    )


def own_deeds(entry: Entry, recurring: Collection[int]) -> list[Deed]:
    """Deeds outside boilerplate. Where every journal is alike, they are all it has to say."""
    fresh = [deed for deed in entry.deeds if deed.line not in recurring]
    has_conclusion = not _HALTS.isdisjoint(entry.stances)
    return fresh if fresh or has_conclusion else list(entry.deeds)


def _links_own_pr(entry: Entry, deeds: list[Deed]) -> bool:
    """A bare link is to its own work, unless it came to review, to watch or to amend that PR."""
    kinds = {deed.kind for deed in deeds}
    return (
        "pr_linked" in kinds
        and kinds.isdisjoint(("interaction", "pr_merged"))
        and _PLAIN.issuperset(entry.stances)
        and not _ABOUT_A_PR.search(f"{entry.title} {entry.topic} {entry.text_of('goal')}")
    )


def _is_chore(deed: Deed, settings: GradingSettings) -> bool:
    return deed.kind == "upkeep" or (
        deed.kind == "file"
        and (path_role(deed.name, settings) != "output" or bool(OWN_NOTE.search(deed.name)))
    )


def _is_state(chore: Deed) -> bool:
    return chore.name != "journal" if chore.kind == "upkeep" else bool(OWN_NOTE.search(chore.name))


def _is_only_wrapping(work: list[Deed], chores: list[Deed], stances: set[Stance]) -> bool:
    """Whether what looks like work is only how bookkeeping was described and sent.

    An agent that updates its notes also commits them, opens a PR for them and closes its ticket.
    """
    loose = sum(deed.kind == "result" for deed in work)
    bare = sum(deed.kind == "commit" and not deed.subject for deed in work)
    vehicles = {(d.kind, d.name) for d in work if d.kind in ("pr_opened", "issue_closed")}
    if any(deed.kind not in ("result", "commit", "pr_opened", "issue_closed") for deed in work):
        return False
    if len(vehicles) > 1 or any(deed.subject for deed in work):
        return False
    if "idle" in stances:
        return bool(chores) or all(
            kind != "pr_opened" or name.startswith("?") for kind, name in vehicles
        )
    if bare and not (vehicles or loose) and not stances.isdisjoint(("found_nothing", "failed")):
        return True
    upkeep = sum(d.name != "journal" and "journal" not in d.name.lower() for d in chores)
    is_numbered_pr = any(kind == "pr_opened" and name.isdigit() for kind, name in vehicles)
    return upkeep >= max(loose, 1) + is_numbered_pr * (1 + loose)


def _marked_time(deeds: list[Deed], work: list[Deed], stances: set[Stance]) -> bool:
    """Whether it filled a wait with notes to itself, or only confirmed what was known.

    A session that is held up and simply stops shows restraint instead.
    """
    if any(_is_solid(deed) for deed in work):
        return False
    if "notice" in stances:
        return "found_nothing" not in stances or bool(work)
    if "rechecked" in stances:
        return all(deed.kind == "commit" for deed in work)
    return "held" in stances and _results(deeds, stances) > 0


def _is_solid(deed: Deed) -> bool:
    """Whether it is more than a loose "updated", or a commit that does not say what it holds."""
    if deed.kind == "commit":
        return CONVENTIONAL.match(deed.subject) is not None
    return deed.kind != "result" or deed.name == BUILT


def _reaches_outward(deeds: list[Deed], work: list[Deed]) -> bool:
    """Whether a session that speaks mostly of itself also made something for others."""
    upkeep = {deed.name for deed in deeds if deed.kind == "upkeep"}
    return _count(work, "interaction") >= 3 or any(
        deed.kind in ("pr_opened", "published", "ci_fix", "issue_filed")
        or (deed.kind == "pr_merged" and deed.name not in upkeep)
        or (deed.kind == "file" and not deed.name.endswith(NOTE_SUFFIXES))
        or deed.subject.startswith(("feat", "fix", "refactor", "perf", "test"))
        or deed.name == BUILT
        for deed in work
    )


def _results(deeds: list[Deed], stances: set[Stance]) -> int:
    """Finished work that names no artefact."""
    kinds = Counter(deed.kind for deed in deeds)
    results = kinds["result"]
    if results or kinds["file"] or kinds["item"] >= _MAX_ITEMS or stances.isdisjoint(_HALTS):
        results += min(kinds["item"], _MAX_ITEMS)
        # An investigation's output is what it found out.
        results += min((kinds["finding"] + 1) // _FINDINGS_A_RESULT, _MAX_ITEMS)
    if kinds["verified"] and (results or kinds["file"]):
        results += 1
    return results


def commits_in(deeds: list[Deed]) -> tuple[Commit, ...]:
    """Each once, though a journal names it in its story, its summary and its list."""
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
    """Each once, by the fullest path given for it."""
    paths = list(dict.fromkeys(deed.name for deed in deeds if deed.kind == "file"))
    return tuple(path for path in paths if not any(other.endswith(f"/{path}") for other in paths))


def _count(deeds: list[Deed], kind: DeedKind, except_for: Collection[str] = ()) -> int:
    names = {deed.name for deed in deeds if deed.kind == kind} - set(except_for)
    unnamed = sum(name.startswith("?") for name in names)
    return max(unnamed, len(names) - unnamed)
