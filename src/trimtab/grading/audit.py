"""Checks how well Trimtab's own rule-based grade agrees with the owner's ratings and the judge.

A "witness" is one of those two independent opinions.
"""

from collections import Counter
from collections.abc import Sequence
from math import sqrt
from statistics import median
from typing import NamedTuple

import numpy as np

from trimtab.core.session import Session
from trimtab.storage.status import Agreement, GradeAudit

NEWEST = 1000
FEWEST_ON_EACH_SIDE = 3
CONTRARY_FROM = 2.0
"""How many standard errors below chance an agreement must be to count as disagreement."""
FLAT_FROM, FLAT_SHARE = 40, 0.9
NOT_OWN = (None, "rating", "recorded", "judge")
_WITNESSES = {"ratings": "your ratings", "judge": "the judge"}


class Fault(NamedTuple):
    rows: list[int]
    """The indexes of the affected sessions."""
    message: str


def audit(sessions: Sequence[Session], lessons: Sequence[str], is_judged: bool) -> GradeAudit:
    """Summarise the grades' sources and how far to trust them. `sessions` come oldest first."""
    agreement = agreements(sessions)
    sources = Counter(session.grade_source for session in sessions if session.grade_source)
    own = len(_own_rows(sessions))
    return GradeAudit(
        sources=sources,
        agreement=agreement,
        lessons=list(lessons),
        trust=_trust(own, sources.total(), agreement) if own and not is_judged else None,
    )


def flat_own_grade(sessions: Sequence[Session]) -> Fault | None:
    # Sessions that found nothing to do are meant to get the same grade, so leave them out.
    own = [row for row in _own_rows(sessions) if sessions[row].kind != "restraint"]
    grades = [sessions[row].grade for row in own]
    [(grade, count)] = Counter(grades[-FLAT_FROM:]).most_common(1) or [(None, 0)]
    if len(own) < FLAT_FROM or count < FLAT_SHARE * FLAT_FROM:
        return None
    start = len(own) - FLAT_FROM
    while start and grades[start - 1] == grade:
        start -= 1
    alike = [row for row in own[start:] if sessions[row].grade == grade]
    message = (
        f"Trimtab's own grade is {grade:.2f} for {len(alike):,} of the last {len(own) - start:,} "
        "sessions that it graded, so it is not telling them apart."
    )
    return Fault(alike, message)


def contrary_own_grade(sessions: Sequence[Session]) -> Fault | None:
    """A fault if Trimtab's own grade agrees with a witness clearly less often than chance.

    There is none if every grade comes from another source, since the own grade is then unused.
    """
    own = _own_rows(sessions)[-NEWEST:]
    against = [
        f"{_WITNESSES[name]} (the better session is ahead in only {found.auc:.0%} of pairs, over "
        f"{found.better + found.worse:,} sessions)"
        for name, found in agreements(sessions).items()
        if 0.5 - found.auc >= CONTRARY_FROM * _standard_error(found)
    ]
    message = f"Trimtab's own grade disagrees with {' and '.join(against)}."
    return Fault(own, message) if own and against else None


def audit_sentences(audited: GradeAudit) -> list[str]:
    # A status from an earlier release may name other witnesses.
    said = audited.agreement
    agrees = ", ".join(_described(name, said[name]) for name in _WITNESSES if name in said)
    return [
        f"On which of two sessions is better, Trimtab's own grade agrees {agrees}. Guessing would "
        "give 50%."
        if agrees
        else "Trimtab's own grades have not been checked here, as too few sessions have your "
        "rating or a judge's score.",
        *(f"Learning from {lesson}." for lesson in audited.lessons),
    ]


def _described(name: str, found: Agreement) -> str:
    return f"{found.auc:.0%} with {_WITNESSES[name]} ({found.better + found.worse:,} sessions)"


def _own_rows(sessions: Sequence[Session]) -> list[int]:
    return [row for row, session in enumerate(sessions) if session.grade_source not in NOT_OWN]


def agreements(sessions: Sequence[Session]) -> dict[str, Agreement]:
    """The agreement with each witness. Idle sessions get low grades by design, so are left out."""
    graded = [s for s in sessions if s.evidence_grade is not None and s.kind != "restraint"]
    scores = [(s, s.judge_score) for s in graded if s.judge_score is not None][-NEWEST:]
    middle = median([score for _, score in scores] or [0])
    # A coarse judge gives many sessions exactly the median. Those join the smaller half.
    ties_are_better = sum(v > middle for _, v in scores) < sum(v < middle for _, v in scores)
    sides = {
        "ratings": [(s, s.rating in ("high", "medium")) for s in graded if s.rating],
        "judge": [(s, ties_are_better if v == middle else v > middle) for s, v in scores],
    }
    return {name: found for name, said in sides.items() if (found := _agreement(said[-NEWEST:]))}


def _agreement(said: Sequence[tuple[Session, bool]]) -> Agreement | None:
    better, worse = (
        [s.evidence_grade for s, good in said if good is side] for side in (True, False)
    )
    if min(len(better), len(worse)) < FEWEST_ON_EACH_SIDE:
        return None
    order = np.sign(np.subtract.outer(np.array(better), np.array(worse)))
    return Agreement(auc=round((order.mean() + 1) / 2, 3), better=len(better), worse=len(worse))


def _standard_error(found: Agreement) -> float:
    """The standard error of the AUC (Mann-Whitney) if the grade were unrelated to the witness."""
    return sqrt((found.better + found.worse + 1) / (12 * found.better * found.worse))


def _trust(own: int, graded: int, agreement: dict[str, Agreement]) -> str:
    which = "All" if own == graded else f"{own:,} of {graded:,}"
    checked = "can misjudge a single session, so trust the trend"
    if found := agreement.get("ratings"):
        checked = f"agree {_described('ratings', found)}"
    return (
        f"{which} come from Trimtab's own rules, which {checked}. To improve them, add a model as "
        "a judge with `trimtab init`, or rate some sessions with `trimtab rate`."
    )
