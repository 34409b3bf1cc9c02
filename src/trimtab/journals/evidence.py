"""What a journal shows that its session did."""

from collections import Counter
from collections.abc import Collection

from trimtab.evidence import MAX_COMMITS, Commit, Evidence
from trimtab.journals.entry import Claim, ClaimKind, Entry, Stance

_FINDINGS_A_RESULT = 2
_MAX_ITEMS = 3
_SUPPORTING = ("item", "finding", "verified")
_HALTS = frozenset({"found_nothing", "watched_ci", "blocked", "failed", "dead"})
_OWN_JOURNAL = "JOURNAL.md"


def journal_evidence(entry: Entry, recurring: Collection[int] = ()) -> Evidence:
    claims = own_claims(entry, recurring)
    stances = set(entry.stances)
    upkeep = {claim.name for claim in claims if claim.kind == "upkeep"}
    if _is_mostly_upkeep(claims):
        claims = [claim for claim in claims if claim.kind == "upkeep"]
    elif not stances.isdisjoint(("found_nothing", "failed")) and _only_bare_commits(claims):
        claims = []  # With no work to show, what it committed is this journal.
    kinds = {claim.kind for claim in claims}
    only_journal = "journal" in upkeep and "looked" not in stances
    did_something = bool(claims or stances - {"dead", "failed"})
    return Evidence(
        commits=commits_in(claims),
        files=files_in(claims) or ((_OWN_JOURNAL,) if only_journal else ()),
        prs_opened=_count(claims, "pr_opened"),
        prs_merged=_count(claims, "pr_merged", except_for=upkeep),
        ci_fixes=min(_count(claims, "ci_fix"), 2),
        issues_closed=_count(claims, "issue_closed"),
        published=_count(claims, "published"),
        interactions=_count(claims, "interaction"),
        other_output=_results(claims, stances),
        active=False if "dead" in stances and not claims else did_something or None,
        # Stopping because all work waits on someone else is restraint too.
        found_nothing="found_nothing" in stances or stances & _HALTS == {"blocked"},
        watched_ci="watched_ci" in stances,
        only_bookkeeping=bool(upkeep - {"journal"}) and kinds <= {"upkeep", *_SUPPORTING},
        blocked="blocked" in stances,
        failed="failed" in stances,
    )


def _results(claims: list[Claim], stances: set[Stance]) -> int:
    """Finished work that names no artefact."""
    kinds = Counter(claim.kind for claim in claims)
    if "failed" in stances:  # There, "added" and "changed" describe attempts.
        return 0
    results = kinds["result"]
    if stances.isdisjoint(_HALTS):
        results += min(kinds["item"], _MAX_ITEMS)
        # An investigation's output is what it found out.
        results += min(kinds["finding"] // _FINDINGS_A_RESULT, _MAX_ITEMS)
    if kinds["verified"] and (results or kinds["file"]):
        results += 1
    return results


def _is_mostly_upkeep(claims: list[Claim]) -> bool:
    """Whether its loose claims only dress up a session of bookkeeping, in which nothing was made."""
    upkeep = [claim for claim in claims if claim.kind == "upkeep" and claim.name != "journal"]
    work = [claim for claim in claims if claim.kind not in ("upkeep", *_SUPPORTING)]
    is_loose = all(claim.kind in ("result", "issue_closed") for claim in work)
    return is_loose and len(upkeep) >= max(len(work), 1)


def _only_bare_commits(claims: list[Claim]) -> bool:
    return all(
        claim.kind in _SUPPORTING or (claim.kind == "commit" and not claim.subject)
        for claim in claims
    )


def own_claims(entry: Entry, recurring: Collection[int]) -> list[Claim]:
    """Claims outside boilerplate. Where every journal is alike, they are all it has to say."""
    fresh = [claim for claim in entry.claims if claim.line not in recurring]
    has_verdict = not _HALTS.isdisjoint(entry.stances)
    return fresh if fresh or has_verdict else list(entry.claims)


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
