"""Labels that changed, where the work may not have."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import FLEET, Fleet, Rows
from trimtab.alerts.shares import excesses
from trimtab.alerts.statistics import excess_evidence, flag_steps
from trimtab.core.taxonomy import ALIASES, CATEGORIES, LANES, NOT_LANES
from trimtab.core.text import one_line, plural

_ALIKE = 0.85
_MOST_NAMES = 40
_SETTLED_FROM, _REGULAR_FROM, _LASTING_FROM = 100, 15, 40
_NEWS_FOR = 300
"""Sessions after which a lasting change of labels is the fleet's way."""
_COMMIT_TYPE = re.compile(r"[a-z]{2,10}(?:\([^)]{1,60}\))?(?=!?: )")
_ENDINGS = ("s", "ing", "ed", "-work", "-task", "-tasks", "-session")


@check
def lookalike_category(fleet: Fleet) -> Iterator[Finding]:
    """A category that is not in the taxonomy looks like another name for one that is."""
    settings = fleet.settings.categories
    configured = [name for lane in settings.lanes if (name := settings.canonical(lane))]
    meaning = {name: name for name in (*LANES, *configured)} | ALIASES | settings.aliases
    counts = np.bincount(fleet.category.codes)
    for code in np.argsort(-counts, kind="stable")[:_MOST_NAMES].tolist():
        name = fleet.category.names[code]
        if not name or name in CATEGORIES or name in meaning or name in meaning.values():
            continue
        twin = next((lane for known, lane in meaning.items() if _alike(name, known)), None)
        if twin is None:
            meaning[name] = name  # The commoner spelling of the user's own lane stands.
            continue
        yield Finding(
            "measurement",
            {"category": name},
            np.flatnonzero(fleet.category.codes == code),
            f"Category “{name}” ({plural(int(counts[code]), 'session')}) is a lane of its own, "
            f"but looks like another name for “{twin}”.",
            f'If it is, add `"{name}" = "{twin}"` under `[categories.aliases]`.',
        )


@check
def lane_replaced(fleet: Fleet) -> Iterator[Finding]:
    """A regular lane stopped just as names that the taxonomy lacks took up its share."""
    settings = fleet.settings.categories
    codes, names = fleet.category.codes, fleet.category.names
    listed = fleet.category.among(*CATEGORIES, *map(settings.canonical, settings.lanes))
    if listed.all():
        return
    first_seen = np.unique(codes, return_index=True)[1][codes]
    for code in np.flatnonzero(np.bincount(codes) >= _REGULAR_FROM)[:_MOST_NAMES].tolist():
        name, rows = names[code], np.flatnonzero(codes == code)[-_SETTLED_FROM:]
        share = len(rows) / (rows[-1] - rows[0] + 2)
        after = np.arange(rows[-1] + 1, fleet.size)[:_NEWS_FOR]
        # The old name and the new may overlap for a few sessions.
        heirs = after[~listed[after] & (first_seen[after] > rows[-4])]
        absence = flag_steps(np.ones(len(after), dtype=bool), 1 - share, 0.999).sum()
        if not name or name in NOT_LANES or absence < fleet.settings.alerts.evidence:
            continue
        if not 0.5 <= len(heirs) / (share * len(after)) <= 2:
            continue
        new_names = [names[heir] or "" for heir in np.unique(codes[heirs]).tolist()]
        if all(_alike(new, name) for new in new_names):
            continue  # `lookalike_category` has said so.
        yield Finding(
            "measurement",
            {"category": name},
            heirs,
            f"Category “{name}” was {share:.0%} of sessions, then stopped. "
            f"{len(heirs):,} of the next {len(after):,} have new names: "
            f"{one_line(', '.join(new_names), 120)}. The work may only have been renamed.",
            f'If it was, map each new name to "{name}" under `[categories.aliases]`.',
        )


@check
def category_takeover(fleet: Fleet) -> Iterator[Finding]:
    """One category jumped to most of the fleet while grades stayed level, as if relabelled."""
    labelled = fleet.graded & fleet.unexplained & ~fleet.category.among(*NOT_LANES)
    codes = fleet.category.codes
    for code in np.flatnonzero(np.bincount(codes[labelled]) >= _LASTING_FROM / 2).tolist():
        flags = codes == code
        running = np.cumsum(flags[labelled])
        if not (running[_LASTING_FROM:] - running[:-_LASTING_FROM] > _LASTING_FROM / 2).any():
            continue
        for cluster, usual in excesses(fleet, flags, labelled, FLEET, ceiling=0.35):
            span, before = cluster.span[:_NEWS_FOR], np.flatnonzero(labelled[: cluster.span[0]])
            if len(before) < _SETTLED_FROM or len(span) < _LASTING_FROM or cluster.share <= 0.5:
                continue
            was, now = fleet.grade[before].mean(), fleet.grade[span].mean()
            if abs(now - was) < 2 * fleet.settings.alerts.min_shift:
                name = fleet.category.names[code] or ""
                rows = span[flags[span]]
                strangers = _strangers(fleet, name, before, rows)
                conclusion = (
                    f"{strangers:,} of them have a commit type or an assignment that used to mean "
                    "another category."
                    if strangers
                    else "Either the work changed, or only its labels."
                )
                yield Finding(
                    "measurement" if strangers else "mix",
                    {"category": name},
                    rows,
                    f"Category “{name}” jumped to {cluster.share:.0%} of sessions, against "
                    f"{usual}, while grades stayed near {now:.2f}. {conclusion}",
                    "Compare a few titles with their label, and look for new boilerplate.",
                )


def _strangers(fleet: Fleet, name: str, before: Rows, rows: Rows) -> int:
    """How many of `rows` look like another lane's work, if that is more than the lane had."""

    def hint(row: int) -> str | None:
        session = fleet.sessions[row]
        commit_type = _COMMIT_TYPE.match(session.title)
        return commit_type[0] if commit_type else session.recommended_category

    meanings: dict[str | None, Counter[str]] = defaultdict(Counter)
    for row in before.tolist():
        meanings[hint(row)][fleet.sessions[row].category] += 1
    foreign = {key for key, lanes in meanings.items() if key and lanes[name] < lanes.total() / 10}
    own = before[fleet.category.among(name)[before]]
    now, then = (np.array([hint(row) in foreign for row in r.tolist()]) for r in (rows, own))
    is_excess = excess_evidence(now, then) >= fleet.settings.alerts.evidence
    return int(now.sum()) if is_excess else 0


def _alike(name: str, known: str) -> bool:
    if any(name in (known + end, known.removesuffix("e") + end) for end in _ENDINGS):
        return True
    if [c for c in name if c.isdigit()] != [c for c in known if c.isdigit()]:
        return False  # `phase-1` and `phase-2` differ on purpose.
    matcher = SequenceMatcher(None, name, known)
    return matcher.quick_ratio() >= _ALIKE and matcher.ratio() >= _ALIKE - 0.03
