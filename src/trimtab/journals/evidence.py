"""What a journal shows that its session did."""

from collections import Counter
from collections.abc import Collection

from trimtab.evidence import MAX_COMMITS, Commit, Evidence
from trimtab.journals.entry import Claim, ClaimKind, Entry

_FINDINGS_FROM = 2
_OWN_JOURNAL = "JOURNAL.md"


def journal_evidence(entry: Entry, recurring: Collection[int] = ()) -> Evidence:
    claims = own_claims(entry, recurring)
    stances = set(entry.stances)
    upkeep = Counter(claim.name for claim in claims if claim.kind == "upkeep")
    kinds = Counter(claim.kind for claim in claims)
    files = files_in(claims)
    results = kinds["result"]
    # An investigation's output is what it found out, if it got to the end and found something.
    if kinds["finding"] >= _FINDINGS_FROM and stances.isdisjoint(
        ("found_nothing", "watched_ci", "failed")
    ):
        results += 1
    # Loose words such as "updated" in a failed session describe attempts.
    if "failed" in stances:
        results = 0
    did_something = bool(claims or stances - {"dead", "failed"})
    return Evidence(
        commits=commits_in(claims),
        files=files or ((_OWN_JOURNAL,) if upkeep["journal"] and "looked" not in stances else ()),
        prs_opened=_count(claims, "pr_opened"),
        prs_merged=_count(claims, "pr_merged", except_for=upkeep),
        ci_fixes=min(_count(claims, "ci_fix"), 2),
        issues_closed=_count(claims, "issue_closed"),
        published=_count(claims, "published"),
        interactions=_count(claims, "interaction"),
        other_output=results,
        active=False if "dead" in stances and not claims else did_something or None,
        found_nothing="found_nothing" in stances,
        watched_ci="watched_ci" in stances,
        only_bookkeeping=bool(upkeep["state"]) and set(kinds) <= {"upkeep", "finding"},
        blocked="blocked" in stances,
        failed="failed" in stances,
    )


def own_claims(entry: Entry, recurring: Collection[int]) -> list[Claim]:
    """Claims outside boilerplate. Where every journal is alike, they are all it has to say."""
    fresh = [claim for claim in entry.claims if claim.line not in recurring]
    has_verdict = not {"found_nothing", "watched_ci", "failed", "dead"}.isdisjoint(entry.stances)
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
