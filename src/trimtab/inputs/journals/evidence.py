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
    Claim,
    ClaimKind,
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
    claims = own_claims(entry, recurring)
    stances = set(entry.stances)
    upkeep = {claim.name for claim in claims if claim.kind == "upkeep"}
    if not stances.isdisjoint(_CAME_TO_NOTHING):
        # By its own verdict, "added" and "changed" describe attempts or other people's work.
        claims = [claim for claim in claims if claim.kind not in ("result", *SUPPORTING)]
    if "failed" in stances and not commits_in(claims):  # Its edits were never kept.
        claims = [claim for claim in claims if claim.kind != "file"]
    if "idle" in stances:  # What it wrote down was that it had nothing to do.
        claims = [c for c in claims if not (c.kind == "file" and c.name.endswith(NOTE_SUFFIXES))]
    chores = [claim for claim in claims if _is_chore(claim, settings)]
    work = [c for c in claims if c.kind not in SUPPORTING and not _is_chore(c, settings)]
    kept_state = any(map(_is_state, chores))
    if _is_only_wrapping(work, chores, stances):
        claims, work = chores, []
    elif "inward" in stances and not _reaches_outward(claims, work):
        claims, work, kept_state = chores, [], kept_state or bool(work)
    marked_time = _marked_time(claims, work, stances)
    if marked_time:
        claims = chores
    # Stopping because all work waits on someone else is restraint too.
    found_nothing = "found_nothing" in stances or stances & _HALTS == {"blocked"}
    only_journal = "journal" in upkeep and "looked" not in stances
    did_something = bool(entry.claims or stances - {"dead", "failed"}) or is_english(entry)
    commits = commits_in(claims)
    results = _results([c for c in claims if not _is_chore(c, settings)], stances)
    # Beside a commit or an edit to its own notes, its prose only describes that.
    if stances <= _PLAIN and not (commits or kept_state) and results < MAX_PASSAGES:
        results = max(results, passages(entry, recurring))
    files = tuple(path for path in files_in(claims) if not OWN_NOTE.search(path))
    return Evidence(
        commits=commits,
        files=files or ((_OWN_JOURNAL,) if only_journal else ()),
        prs_opened=_count(claims, "pr_opened") or int(_links_own_pr(entry, claims)),
        prs_merged=_count(claims, "pr_merged", except_for=upkeep),
        ci_fixes=min(_count(claims, "ci_fix"), 2),
        issues_closed=_count(claims, "issue_closed"),
        published=_count(claims, "published"),
        interactions=_count(claims, "interaction") + _count(claims, "issue_filed"),
        other_output=results,
        active=False if "dead" in stances and not claims else did_something or None,
        found_nothing=found_nothing,
        watched_ci="watched_ci" in stances,
        # Noting down that there was nothing to do is part of looking.
        only_bookkeeping=marked_time
        or (kept_state and not (work or results) and (STATE_FILE in upkeep or not found_nothing)),
        blocked="blocked" in stances,
        failed="failed" in stances,
        outage="an error that its journal reports" if "outage" in stances else None,
    )


def own_claims(entry: Entry, recurring: Collection[int]) -> list[Claim]:
    """Claims outside boilerplate. Where every journal is alike, they are all it has to say."""
    fresh = [claim for claim in entry.claims if claim.line not in recurring]
    has_verdict = not _HALTS.isdisjoint(entry.stances)
    return fresh if fresh or has_verdict else list(entry.claims)


def _links_own_pr(entry: Entry, claims: list[Claim]) -> bool:
    """A bare link is to its own work, unless it came to review, to watch or to amend that PR."""
    kinds = {claim.kind for claim in claims}
    return (
        "pr_linked" in kinds
        and kinds.isdisjoint(("interaction", "pr_merged"))
        and _PLAIN.issuperset(entry.stances)
        and not _ABOUT_A_PR.search(f"{entry.title} {entry.topic} {entry.text_of('goal')}")
    )


def _is_chore(claim: Claim, settings: GradingSettings) -> bool:
    return claim.kind == "upkeep" or (
        claim.kind == "file"
        and (path_role(claim.name, settings) != "output" or bool(OWN_NOTE.search(claim.name)))
    )


def _is_state(chore: Claim) -> bool:
    return chore.name != "journal" if chore.kind == "upkeep" else bool(OWN_NOTE.search(chore.name))


def _is_only_wrapping(work: list[Claim], chores: list[Claim], stances: set[Stance]) -> bool:
    """Whether what looks like work is only how bookkeeping was described and sent.

    An agent that updates its notes also commits them, opens a PR for them and closes its ticket.
    """
    loose = sum(claim.kind == "result" for claim in work)
    bare = sum(claim.kind == "commit" and not claim.subject for claim in work)
    vehicles = {(c.kind, c.name) for c in work if c.kind in ("pr_opened", "issue_closed")}
    if any(claim.kind not in ("result", "commit", "pr_opened", "issue_closed") for claim in work):
        return False
    if len(vehicles) > 1 or any(claim.subject for claim in work):
        return False
    if "idle" in stances:
        return bool(chores) or all(
            kind != "pr_opened" or name.startswith("?") for kind, name in vehicles
        )
    if bare and not (vehicles or loose) and not stances.isdisjoint(("found_nothing", "failed")):
        return True
    upkeep = sum(c.name != "journal" and "journal" not in c.name.lower() for c in chores)
    is_numbered_pr = any(kind == "pr_opened" and name.isdigit() for kind, name in vehicles)
    return upkeep >= max(loose, 1) + is_numbered_pr * (1 + loose)


def _marked_time(claims: list[Claim], work: list[Claim], stances: set[Stance]) -> bool:
    """Whether it filled a wait with notes to itself, or only confirmed what was known.

    A session that is held up and simply stops shows restraint instead.
    """
    if any(_is_solid(claim) for claim in work):
        return False
    if "notice" in stances:
        return "found_nothing" not in stances or bool(work)
    if "rechecked" in stances:
        return all(claim.kind == "commit" for claim in work)
    return "held" in stances and _results(claims, stances) > 0


def _is_solid(claim: Claim) -> bool:
    """Whether it is more than a loose "updated", or a commit that does not say what it holds."""
    if claim.kind == "commit":
        return CONVENTIONAL.match(claim.subject) is not None
    return claim.kind != "result" or claim.name == BUILT


def _reaches_outward(claims: list[Claim], work: list[Claim]) -> bool:
    """Whether a session that speaks mostly of itself also made something for others."""
    upkeep = {claim.name for claim in claims if claim.kind == "upkeep"}
    return _count(work, "interaction") >= 3 or any(
        claim.kind in ("pr_opened", "published", "ci_fix", "issue_filed")
        or (claim.kind == "pr_merged" and claim.name not in upkeep)
        or (claim.kind == "file" and not claim.name.endswith(NOTE_SUFFIXES))
        or claim.subject.startswith(("feat", "fix", "refactor", "perf", "test"))
        or claim.name == BUILT
        for claim in work
    )


def _results(claims: list[Claim], stances: set[Stance]) -> int:
    """Finished work that names no artefact."""
    kinds = Counter(claim.kind for claim in claims)
    results = kinds["result"]
    if results or kinds["file"] or kinds["item"] >= _MAX_ITEMS or stances.isdisjoint(_HALTS):
        results += min(kinds["item"], _MAX_ITEMS)
        # An investigation's output is what it found out.
        results += min((kinds["finding"] + 1) // _FINDINGS_A_RESULT, _MAX_ITEMS)
    if kinds["verified"] and (results or kinds["file"]):
        results += 1
    return results


def commits_in(claims: list[Claim]) -> tuple[Commit, ...]:
    """Each once, though a journal names it in its story, its summary and its list."""
    subjects: dict[str, str] = {}
    commits = [claim for claim in claims if claim.kind == "commit"]
    for claim in commits:
        if claim.name and (":" in claim.subject or not subjects.get(claim.name)):
            subjects[claim.name] = claim.subject
    unnamed = list(dict.fromkeys(claim.subject for claim in commits if not claim.name))
    listed = [subject for subject in unnamed if ": " in subject] or unnamed
    chosen = listed if len(listed) > len(subjects) else list(subjects.values())
    return tuple(map(Commit, chosen[:MAX_COMMITS]))


def files_in(claims: list[Claim]) -> tuple[str, ...]:
    """Each once, by the fullest path given for it."""
    paths = list(dict.fromkeys(claim.name for claim in claims if claim.kind == "file"))
    return tuple(path for path in paths if not any(other.endswith(f"/{path}") for other in paths))


def _count(claims: list[Claim], kind: ClaimKind, except_for: Collection[str] = ()) -> int:
    names = {claim.name for claim in claims if claim.kind == kind} - set(except_for)
    unnamed = sum(name.startswith("?") for name in names)
    return max(unnamed, len(names) - unnamed)
