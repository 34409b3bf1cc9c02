"""Checks for changes in how sessions are categorised, or in which commits they get credit for.

In names here, a lane is a category.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher

import numpy as np

from trimtab.alerts.check import Confirm, Effect, Hit, Layer, Rule, WarningCheck
from trimtab.alerts.detectors.clusters import Clusters, Jumps, fixed
from trimtab.alerts.fleet import BACKENDS, FLEET, Fleet
from trimtab.alerts.statistics import Mask
from trimtab.core.taxonomy import ALIASES, CATEGORIES, LANES, NOT_LANES, UNKNOWN
from trimtab.core.text import one_line

_ALIKE, _MOST_NAMES = 0.82, 40
_ENDINGS = ("s", "ing", "ed", "-work", "-task", "-tasks", "-session")
_SETTLED_FROM, _REGULAR_FROM, _LASTING_FROM, _OVERLAP = 100, 15, 40, 4
_NEWS_FOR = 300
"""After this many sessions, a lasting change of labels is no longer reported."""
_MINORITY = 0.35
_CLAIMED_TWICE, _SHORT_HASH = (0.05, 0.4), 7
_VARIABLE = re.compile(r" ?\([0-9a-f]{7,40}\)$|(\d+)")


def _alike(name: str, known: str) -> bool:
    if any(name in (known + end, known.removesuffix("e") + end) for end in _ENDINGS):
        return True
    # `phase-1` and `phase-2` differ on purpose.
    same_digits = list(filter(str.isdigit, name)) == list(filter(str.isdigit, known))
    return same_digits and SequenceMatcher(None, name, known).ratio() >= _ALIKE


def _lanes(fleet: Fleet, among: Mask) -> Iterator[tuple[str, Mask]]:
    """Each category's name and a mask of its sessions, the most common category first."""
    counts = np.bincount(fleet.lane[among])
    for code in np.argsort(-counts, kind="stable")[: min(_MOST_NAMES, np.count_nonzero(counts))]:
        yield fleet.lane_names[code], fleet.lane == code


def _listed(fleet: Fleet) -> Mask:
    settings = fleet.settings.categories
    return fleet.has("category", *CATEGORIES, *map(settings.canonical, settings.lanes))


def _lookalikes(fleet: Fleet, among: Mask, _: Confirm) -> Iterator[Hit]:
    settings = fleet.settings.categories
    configured = [name for lane in settings.lanes if (name := settings.canonical(lane))]
    meaning = {name: name for name in (*LANES, *configured)} | ALIASES | settings.aliases
    for name, lane in _lanes(fleet, among & ~_listed(fleet)):
        if name not in meaning.values():
            # Of two similar custom categories, the more common spelling is taken as correct.
            twin = next((lane for known, lane in meaning.items() if _alike(name, known)), name)
            meaning[name], rows = twin, np.flatnonzero(lane)
            if twin != name:
                yield Hit({"category": name}, rows, rows, facts={"twin": twin})


def _replacements(fleet: Fleet, among: Mask, _: Confirm) -> Iterator[Hit]:
    codes, unlisted = fleet.lane, ~_listed(fleet)
    first_seen = np.unique(codes, return_index=True)[1][codes]
    for name, lane in _lanes(fleet, among):
        if len(rows := np.flatnonzero(lane)[-_SETTLED_FROM:]) < _REGULAR_FROM:
            return
        share = len(rows) / (rows[-1] - rows[0] + 2)
        after = np.arange(rows[-1] + 1, fleet.size)[:_NEWS_FOR]
        heirs = after[unlisted[after] & (first_seen[after] > rows[-_OVERLAP])]
        new = [fleet.lane_names[code] for code in np.unique(codes[heirs])]
        if (
            -len(after) * np.log1p(-share) >= fleet.limits.evidence
            and 1 / 2 <= len(heirs) / (share * len(after)) <= 2
            and not all(_alike(heir, name) for heir in new)
        ):
            facts = {"old": name, "was": share, "new": one_line(", ".join(new), 120)}
            yield Hit({"category": name}, heirs, heirs, facts=facts)


def _takeovers(fleet: Fleet, among: Mask, confirm: Confirm) -> Iterator[Hit]:
    for name, lane in _lanes(fleet, among):
        for hit in Jumps(fixed(lane), by=FLEET, ceiling=_MINORITY)(fleet, among, confirm):
            rows = hit.span[:_NEWS_FOR]
            yield replace(hit, subject={"category": name}, flagged=rows[lane[rows]], span=rows)


def _is_most_at_level_grades(fleet: Fleet, hit: Hit) -> bool:
    moved = fleet.grade[hit.span[:_NEWS_FOR]].mean() - fleet.grade[hit.control].mean()
    is_lasting = len(hit.control) >= _SETTLED_FROM and len(hit.span) >= _LASTING_FROM
    return is_lasting and hit.share > 0.5 and abs(moved) < 2 * fleet.limits.min_shift


def _lists_commits(fleet: Fleet) -> Mask:
    return fleet.flag("commit_ids") & fleet.flag("has_record") & ~fleet.is_a_logged_run


def _claimed_twice(fleet: Fleet) -> Mask:
    """The sessions whose record lists a commit that another record also lists.

    Journals are not checked, because several entries may rightly share one commit.
    """
    claimants: dict[str, int] = {}
    twice = np.zeros(fleet.size, dtype=bool)
    for row in np.flatnonzero(_lists_commits(fleet)).tolist():
        for commit in fleet.sessions[row].commit_ids:
            if (first := claimants.setdefault(commit[:_SHORT_HASH], row)) != row:
                twice[first] = twice[row] = True
    return twice


def _automatic_commits(fleet: Fleet, among: Mask, confirm: Confirm) -> Iterator[Hit]:
    """Find a jump in sessions whose only output is a commit with the same subject each time.

    Titles are compared, because a session with no journal or transcript is titled with the subject
    of its first commit.
    """
    rows = np.flatnonzero(among & (fleet.deliverables == 1))
    titles = [
        _VARIABLE.sub(lambda part: "N" * bool(part[1]), fleet.sessions[r].title)
        for r in rows.tolist()
    ]
    counts = Counter(filter(None, titles))
    for title, count in counts.most_common(1):
        # Require the other subjects to vary. If they do not, the fleet uses templates for all.
        if len(counts) >= (counts.total() - count) / 2:
            alone = fixed(fleet.mask(rows[np.array(titles) == title]))
            for hit in Jumps(alone, ceiling=_MINORITY)(fleet, among, confirm):
                yield replace(hit, facts={**hit.facts, "title": one_line(title, 80)})


def _labelled(fleet: Fleet) -> Mask:
    return ~fleet.has("category", *NOT_LANES)


CHECKS = (
    WarningCheck("unknown_categories",
        "Alerts if unusually many sessions have no category.",
        Layer.LABELS, fewest=20, rules=(Rule(
            # Skip sessions known only from commits, which are harder to categorise.
            lambda f: ~f.has("ungraded_reason", "outage", "refused")
                & ~f.has("grade_source", "git"),
            Jumps(lambda f: f.has("category", UNKNOWN), by=BACKENDS,
                against=("before", "elsewhere")),
            "{tally} have no category, against {usual}.",
            "Check for a new journal layout or a lost field, or `trimtab label` a few."),)),
    WarningCheck("lookalike_category",
        "Alerts if a new category looks like another name for an existing one.",
        Layer.LABELS, sees_withheld=True, fewest=1, rules=(Rule(
            _labelled, _lookalikes,
            "{flagged} are in a category that looks like another name for “{twin}”.",
            'If it is, add `"{category}" = "{twin}"` under `[categories.aliases]`.'),)),
    WarningCheck("lane_replaced", "Alerts if a common category disappears just as new ones appear.",
        Layer.LABELS, sees_withheld=True, fewest=_REGULAR_FROM, rules=(Rule(
            _labelled, _replacements,
            "Category “{old}” was {was:.0%} of sessions, then stopped, and new names took its "
            "share: {new}. The work may only have been renamed.",
            'If it was, map each new name to "{old}" under `[categories.aliases]`.'),)),
    WarningCheck("category_takeover", "Alerts if one category suddenly has most of the sessions.",
        Layer.LABELS, fewest=_SETTLED_FROM + _LASTING_FROM, rules=(Rule(
            lambda f: f.graded & _labelled(f), _takeovers,
            "Category “{category}” jumped to {share} of sessions, against {usual}, while grades "
            "stayed the same. Either the work changed, or only its labels.",
            "Check whether a few titles fit that category. New standard text in the journals can "
            "cause this.",
            Effect.DISPUTE, _is_most_at_level_grades, kind="mix"),)),
    WarningCheck("repeated_commits",
        "Alerts if sessions claim the same commits, or make the same commit over and over.",
        Layer.LABELS, rules=(
            Rule(_lists_commits,
                Clusters(_claimed_twice, [_CLAIMED_TWICE]),
                "{tally} with commits list one that another session also claims. Some may be "
                "graded for work that is not theirs.",
                "Attribute commits by session, and not by the time at which they were made."),
            Rule(lambda f: f.shipped & ~f.flag("journal_path") & ~f.flag("transcript_path"),
                _automatic_commits,
                "{tally} with output made only a commit like “{title}”, against {usual}. It may "
                "be automatic, yet it counts as work.",
                "If it only updates notes or status, keep it out of the records' deliverables and "
                "grades.",
                kind="waste"))),
)  # fmt: skip
