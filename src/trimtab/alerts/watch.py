"""Runs the warning checks layer by layer, and merges their findings into one alert per cause."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import get_args

import numpy as np

from trimtab.acceptance import Acceptance
from trimtab.alerts.check import Effect, Finding, Hit, Layer, Rule, WarningCheck
from trimtab.alerts.fleet import BACKEND, DIMENSIONS, LIKE_WORK, Fleet
from trimtab.alerts.registry import CHECKS
from trimtab.alerts.settling import Ruling, sample, settle
from trimtab.alerts.statistics import Mask, mean
from trimtab.alerts.witnesses import change
from trimtab.core.session import Session
from trimtab.core.taxonomy import UNKNOWN
from trimtab.core.text import one_line, plural
from trimtab.grading.drift import DIGITS
from trimtab.recommendation import Alert, AlertKind
from trimtab.settings import Settings

MAX_SESSION_IDS = 1000
_EXPLAINED_FROM = 0.5
"""Other findings explain a finding if they cover this share of its flagged sessions.

The share that they cover of its control sessions is subtracted first.
"""
_QUIET_SPACINGS, _SPACING_KNOWN_FROM, _MOST_WINDOWS = 8, 10, 5
_OUTSET = 0.1
"""An episode that starts within this first share of the history may really be older.

The history holds only the newest sessions, so the true start may have dropped out of it.
"""

_COINCIDENCE = 1e-4


@dataclass(frozen=True, slots=True)
class Findings:
    alerts: list[Alert] = field(default_factory=list)
    """Alerts that set grades aside come first, then those that dispute grades, then the rest."""
    set_aside: frozenset[str] = frozenset()
    """Sessions whose grades do not count towards the advice. An alert explains each one."""
    disputed: frozenset[str] = frozenset()
    """Sessions whose grades may be wrong, but still count towards the advice."""
    to_judge: list[str] = field(default_factory=list)
    """Sessions whose verdicts would settle the disputes, the most wanted first."""
    applied: frozenset[str] = frozenset()
    """The checks that had something to examine."""


def watch(
    sessions: Sequence[Session],
    settings: Settings,
    now: datetime,
    accepted: Sequence[Acceptance] = (),
    checks: Sequence[WarningCheck] = CHECKS,
) -> Findings:
    """Run the checks on `sessions`, which must be sorted oldest first.

    A session dated after `now` counts towards the advice, so it is checked too.
    """
    if not sessions:
        return Findings()
    fleet, found, applied = Fleet(sessions, settings, now, accepted), list[Finding](), set()
    for layer in Layer:
        for check in (check for check in checks if check.layer == layer):
            for rule in check.rules:
                among = rule.among(fleet) & (fleet.trusted | check.sees_withheld)
                if among.sum() >= check.fewest:
                    applied.add(check.name)
                    found += _findings(fleet, check, rule, among)
        withheld = _covered(fleet, (f for f in found if f.effect == Effect.WITHHOLD))
        fleet = fleet.without(withheld, _covered(fleet, (f for f in found if f.rule.voids_scores)))

    shown = [f for f in _one_for_each_cause(fleet, found) if _is_current(fleet, f)]
    shown.sort(key=lambda f: (-f.effect, get_args(AlertKind).index(f.rule.kind)))
    disputes = [f for f in shown if f.effect == Effect.DISPUTE]
    set_aside = _covered(fleet, (f for f in shown if f.effect == Effect.WITHHOLD))
    return Findings(
        [_as_alert(fleet, finding) for finding in shown],
        _ids(fleet, set_aside),
        _ids(fleet, _covered(fleet, disputes) & ~set_aside),
        list(dict.fromkeys(wanted for f in disputes for wanted in sample(fleet, f))),
        frozenset(applied),
    )


def _findings(fleet: Fleet, check: WarningCheck, rule: Rule, among: Mask) -> Iterator[Finding]:
    for bare in rule.detect(fleet, among, partial(rule.only_if, fleet)):
        hit = _narrow_subject(fleet, rule, bare)
        effect = rule.effect if isinstance(rule.effect, Effect) else rule.effect(fleet, hit)
        message = _format(fleet, rule, hit, rule.says)
        finding = Finding(check, rule, hit, rule.concerns(fleet, hit), effect, message)
        answer = _acceptance_for(fleet, finding)
        if answer and not answer.sets_aside:
            yield replace(finding, accepted=True)
        elif effect != Effect.DISPUTE:
            yield finding
        elif answer:
            yield _withhold(finding, "You set these grades aside.")
        elif (ruling := settle(fleet, finding)) == Ruling.GRADER:
            yield _withhold(finding, "Trimtab's judge read a sample, and saw no such difference.")
        elif ruling == Ruling.OPEN:
            yield finding


def _withhold(finding: Finding, why: str) -> Finding:
    message = f"{finding.message} {why}"
    return replace(finding, effect=Effect.WITHHOLD, settled=True, message=message)


def _acceptance_for(fleet: Fleet, finding: Finding) -> Acceptance | None:
    first = finding.rows[0]
    began_earlier = fleet.size >= fleet.settings.steering.history and first < _OUTSET * fleet.size
    answers = (
        answer
        for answer in reversed(fleet.accepted)
        if answer.concerns(finding.check.name, finding.hit.subject)
        and (began_earlier or fleet.sessions[first].time <= answer.until)
    )
    return next(answers, None)


def _one_for_each_cause(fleet: Fleet, found: Iterable[Finding]) -> list[Finding]:
    """Drop findings that a stronger one explains.

    A finding that the owner accepted can still explain others, but is not returned.
    """

    def precedence(f: Finding) -> tuple[object, ...]:
        strength = -f.effect, not f.accepted, not f.settled, f.check.layer, -f.check.specificity
        return *strength, -len(f.rows), f.check.name, f.message

    kept: list[Finding] = []
    for finding in sorted(found, key=precedence):
        causes = [at for at, other in enumerate(kept) if _may_explain(other, finding)]
        covered, hit = _covered(fleet, (kept[at] for at in causes), even_accepted=True), finding.hit
        if mean(covered[hit.flagged]) - np.nan_to_num(mean(covered[hit.control])) < _EXPLAINED_FROM:
            kept.append(finding)
        elif finding.effect == Effect.WITHHOLD and not finding.accepted:
            # This finding's grades must stay withheld, so add them to the one that explains it.
            at = max(causes, key=lambda at: np.isin(hit.flagged, kept[at].rows).sum())
            kept[at] = replace(kept[at], rows=np.union1d(kept[at].rows, finding.rows))
    shown = [finding for finding in kept if not finding.accepted]
    return [part for part in shown if not any(_is_tail(part, whole) for whole in shown)]


def _is_tail(part: Finding, whole: Finding) -> bool:
    """Whether `part` is just the lowest grades of the wider fall `whole`, and no separate fault."""
    return bool(
        (part.effect, part.check.layer) == (Effect.DISPUTE, Layer.GRADER)
        and (whole.effect > Effect.NOTE or whole.rule.kind == "quality")
        and whole.check.layer != Layer.LABELS
        and np.isin(part.hit.flagged, whole.rows).mean() > _EXPLAINED_FROM
        and len(whole.rows) > 2 * len(part.rows)
    )


def _may_explain(cause: Finding, other: Finding) -> bool:
    layers = {cause.check.layer, other.check.layer}
    return Layer.LABELS not in layers and (cause.effect > Effect.NOTE or len(layers) == 1)


def _covered(fleet: Fleet, found: Iterable[Finding], even_accepted: bool = False) -> Mask:
    mask = np.zeros(fleet.size, dtype=bool)
    for finding in found:
        mask[finding.rows] |= even_accepted or not finding.accepted
    return mask


def _ids(fleet: Fleet, mask: Mask) -> frozenset[str]:
    """The ids of the sessions in `mask`, except rated ones: no check overrules the owner."""
    rows = np.flatnonzero(mask & ~fleet.has("grade_source", "rating"))
    return frozenset(fleet.sessions[row].id for row in rows.tolist())


def _is_current(fleet: Fleet, finding: Finding) -> bool:
    rows, window = finding.rows, fleet.settings.steering.lane_window
    steering = np.flatnonzero(fleet.graded & fleet.trusted)
    reach = steering[-window] if len(steering) >= window else 0
    if finding.hit.standing or (finding.effect and fleet.graded[rows[rows >= reach]].any()):
        return True
    # A group that seldom runs must be quiet for longer before its alert ends.
    spacing = np.median(np.diff(rows)) if len(rows) >= _SPACING_KNOWN_FROM else 0
    quiet = np.clip(_QUIET_SPACINGS * spacing, window, _MOST_WINDOWS * window)
    return bool(fleet.size - rows[-1] <= quiet)


def _as_alert(fleet: Fleet, finding: Finding) -> Alert:
    name, rows, disputed = finding.check.name, finding.rows, finding.effect == Effect.DISPUTE
    action = _format(fleet, finding.rule, finding.hit, finding.rule.action)
    if disputed:
        action += f" If the grades are wrong: `trimtab checks --set-aside {name}`. If they are true"
    else:
        action += " If this is as intended"
    return Alert(
        kind=finding.rule.kind,
        check=name,
        subject=finding.hit.subject,
        message=finding.message + (_both_means(fleet, finding) if disputed else ""),
        action=f"{action}: `trimtab checks --accept {name}`.",
        session_ids=[fleet.sessions[row].id for row in rows[-MAX_SESSION_IDS:].tolist()],
        session_count=len(rows),
        first_seen=fleet.sessions[rows[0]].time,
        last_seen=fleet.sessions[rows[-1]].time,
        set_aside=finding.effect == Effect.WITHHOLD,
        disputed=disputed,
    )


def _both_means(fleet: Fleet, finding: Finding) -> str:
    steering, window = fleet.graded & fleet.trusted, fleet.settings.steering.window
    if not steering[finding.rows].any():
        return ""
    others = fleet.grade[steering & ~fleet.mask(finding.rows)][-window:]
    without = (
        f"it would be {round(float(others.mean()), DIGITS):.3f}"
        if len(others)
        else "there would be none"
    )
    with_them = round(mean(fleet.grade[steering][-window:]), DIGITS)
    return f" With these grades the heartbeat is {with_them:.3f}; without them {without}."


def _narrow_subject(fleet: Fleet, rule: Rule, hit: Hit) -> Hit:
    """Add each label that all flagged sessions share to the subject, unless chance explains it."""
    subject, nearby = dict(hit.subject), fleet.during(hit.span, fleet.settings.steering.window)
    for dimension in (*LIKE_WORK, "judge") if rule.voids_scores else LIKE_WORK:
        if name := fleet.shared_label(dimension, hit.flagged):
            # The alert names a failing backend even if the fleet has no other.
            is_backend = rule.kind == "operational" and dimension in BACKEND and not hit.standing
            is_culprit = is_backend or dimension == "judge"
            chance = fleet.has(dimension, name)[nearby].mean() ** len(hit.flagged)
            if is_culprit or chance < _COINCIDENCE:
                subject[dimension] = name
    subject = {key: subject[key] for key in DIMENSIONS if key in subject}
    work = {key: name for key, name in subject.items() if key not in hit.subject}
    return replace(hit, subject=subject, span=hit.span[fleet.matching(work)[hit.span]])


def _format(fleet: Fleet, rule: Rule, hit: Hit, template: str) -> str:
    known = {key: name for key, name in hit.subject.items() if name != UNKNOWN}
    named = ", ".join(f"{key}: {one_line(name, 60)}" for key, name in known.items())
    where = f" ({named})" if named else ""
    facts = {
        "where": where,
        "tally": f"{len(hit.flagged):,} of {plural(len(hit.span), 'session')}{where}",
        "flagged": plural(len(hit.flagged), "session") + where,
        "span": plural(len(hit.span), "session") + where,
        "share": f"{hit.share:.0%}",
        "grade": f"{mean(fleet.base[hit.flagged]):.2f}",
        "score": f"{mean(fleet.score[hit.flagged]):.2f}",
        "grades": change(fleet, fleet.grade, hit),
        "output": change(fleet, fleet.deliverables, hit),
        "deliverables": f"{mean(fleet.deliverables[hit.flagged]):.1f}",
    }
    return template.format_map({**facts, **hit.subject, **hit.facts, **rule.facts(fleet, hit)})
