"""Checks a model's claims against the workspace, and tracks them from review to review.

A claim becomes a *finding* if one of its quotations is found in the workspace. A finding *lapses*
when it no longer applies.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import chain, count
from typing import Any, NamedTuple

from trimtab.core.versions import digest
from trimtab.inputs.tasks.written.likeness import is_same_work
from trimtab.review.log import Finding, Review, Section
from trimtab.review.material import Material
from trimtab.review.quotations import Hit, find, says_the_same
from trimtab.review.reply import Claim

MAX_FOLLOWED = 200
"""How many problems and open work items are tracked in all. The most recently reported are kept."""
LONGEST_QUIET = {"problems": timedelta(days=14), "open_work": timedelta(days=7)}
OMISSIONS_TO_LAPSE = {"problems": 2, "open_work": 1}
"""How many reviews in a row must omit a finding before it lapses.

Reviews vary, so a problem survives one omission. Open work does not, since recommending nothing is
better than recommending a task that is not real.
"""
_TICKED = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+\[[xX-]\]")


class Checked(NamedTuple):
    findings: list[Finding]
    dropped: list[str]
    quotes_found: int


def check_claims(claims: Sequence[Claim], material: Material, earlier: Sequence[Review]) -> Checked:
    """Turn each claim into a finding if any of its quotations is found, and drop the others."""
    findings: list[Finding] = []
    dropped, quotes_found = [], 0
    for claim in claims:
        hits = [found for quote in claim.quotes if (found := find(quote, material))]
        quotes_found += len(hits)
        if not hits:
            dropped.append(claim.title)
        elif not any((it.section, it.title) == (claim.section, claim.title) for it in findings):
            fields = claim._asdict() | _evidence(claim.section, hits, material)
            findings.append(Finding(id="", reported=material.end, **fields))
    last_reports = {finding.id: finding for review in earlier for finding in review.findings}
    _give_ids(findings, list(last_reports.values())[::-1])
    return Checked(findings, dropped, quotes_found)


def followed(reviews: Sequence[Review]) -> list[Finding]:
    """The last report of each problem and piece of open work, the newest review's first."""
    findings: dict[str, Finding] = {}
    for omissions, review in enumerate(reversed(reviews)):
        for finding in review.findings:
            if finding.section != "done" and finding.id not in findings:
                is_over = omissions >= OMISSIONS_TO_LAPSE[finding.section]
                lapsed = "later reviews do not report it" if is_over else None
                findings[finding.id] = finding.model_copy(update={"lapsed": lapsed})
    return list(findings.values())[:MAX_FOLLOWED]


def work_done(reviews: Sequence[Review]) -> list[Finding]:
    """The finished work from all reviews, each item once, with the session ids it had then."""
    done = (it for review in reviews for it in review.findings if it.section == "done")
    return list({finding.id: finding for finding in done}.values())


def as_it_stands(finding: Finding, material: Material) -> Finding:
    """The finding with its quotations looked up again, to lapse or reopen it between reviews."""
    if finding.lapsed:
        return finding
    hits = [found for quote in finding.quotes if (found := find(quote.text, material))]
    if not hits:
        return finding.model_copy(update={"lapsed": "its quotations are gone from the workspace"})
    finding = finding.model_copy(update=_evidence(finding.section, hits, material))
    longest = LONGEST_QUIET[finding.section]
    if material.end - max(finding.last_seen, finding.reported) > longest:
        finding.lapsed = f"work has gone on for over {longest.days} days with no new sign of it"
    if finding.section == "open_work" and any(_TICKED.match(it.line) for it in chain(*hits)):
        finding.lapsed = "it is ticked off"
    return finding


def _evidence(section: Section, hits: Sequence[list[Hit]], material: Material) -> dict[str, Any]:
    """A finding's fields that come from its quotations. `hits` has each quotation's matches."""
    best = [max(places, key=lambda hit: (hit.is_in_a_file, hit.time)) for places in hits]
    quotes = {hit.quote.text: hit.quote for hit in sorted(best, key=lambda hit: hit.time)[::-1]}
    seen = [hit for places in hits for hit in places]
    if section == "problems":  # A problem, unlike a task, can recur with different numbers.
        seen += (hit for text in quotes for hit in find(text, material, any_figures=True))
    if section == "done":  # Keep the first report, since later sessions only repeat it.
        seen = [min(places, key=partial(_first_hand, material.end)) for places in hits]
    seen.sort(key=lambda hit: hit.time)
    in_files = (hit.quote.source.rpartition(":") for hit in best if hit.is_in_a_file)
    file, _, line = next(in_files, (None, None, None))
    return {
        "quotes": list(quotes.values()),
        "file": file,
        "line": int(line) if line else None,
        "session_ids": list(dict.fromkeys(hit.session_id for hit in seen if hit.session_id)),
        "first_seen": seen[0].time,
        "last_seen": seen[-1].time,
    }


def _first_hand(end: datetime, hit: Hit) -> tuple[bool, bool, bool, datetime]:
    """A sort key that puts the original report of finished work first.

    It prefers a hit that has a session, then one in the last week, then one that is not in a file
    (a shared file may be committed later), then the earliest.
    """
    return not hit.session_id, end - hit.time > timedelta(days=7), hit.is_in_a_file, hit.time


def _shares_a_quotation(one: Finding, other: Finding) -> bool:
    """Whether two findings share a quotation. Numbers are ignored only for problems."""
    same = says_the_same if one.section == "problems" else is_same_work
    return any(same(ours.text, theirs.text) for ours in one.quotes for theirs in other.quotes)


_LIKENESSES: tuple[Callable[[Finding, Finding], bool], ...] = (
    lambda new, old: new.same_as == old.id,
    lambda new, old: is_same_work(new.title, old.title),
    _shares_a_quotation,
)
"""Tests for whether a new finding is the same as an earlier one, the most reliable first."""


def _could_be(new: Finding, old: Finding) -> bool:
    """Whether `new` may be the same finding as `old`. Work that is done again later is new."""
    is_done_again = new.section == "done" and new.first_seen > old.last_seen
    return new.section == old.section and not is_done_again


def _give_ids(findings: Sequence[Finding], earlier: Sequence[Finding]) -> None:
    used: set[str] = set()
    for is_same in _LIKENESSES:
        for new in (finding for finding in findings if not finding.id):
            free = (old for old in earlier if old.id not in used and _could_be(new, old))
            new.id = next((old.id for old in free if is_same(new, old)), "")
            used.add(new.id)
    used |= {finding.id for finding in earlier}
    for new in (finding for finding in findings if not finding.id):
        new.id = next(name for name in _new_ids(new) if name not in used)
        used.add(new.id)


def _new_ids(finding: Finding) -> Iterator[str]:
    """Candidate ids for a finding. Hashing keeps a model's words out of commands and alerts."""
    prefix = "review-" if finding.section == "open_work" else ""
    return (prefix + digest(finding.section, finding.title, str(n))[:6] for n in count())
