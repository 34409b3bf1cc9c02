"""A judge that marks down finished work for one recurring reason."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import FLEET, Fleet, Rows
from trimtab.alerts.search import sessions_in, sharpen
from trimtab.alerts.statistics import known

_WORD = re.compile(r"[^\W\d_]{4,}")
_REASON_CHARACTERS = 400
_NEWEST = 300
_FEWEST = 12
# Any judge says these of poor work, so they name no hobby-horse.
_ORDINARY = re.compile(
    "poor|weak|fail|error|brok|bug|wrong|incorrect|incomplete|unfinish|partial|minim|minor|little"
    "|limited|lack|miss|shallow|trivial|sloppy|quality|output|progress|value|work|session|test"
    "|result|task|noth|only|with|does|that|this|were|from|than|some|very|made|left|below|churn"
    "|deliver|commit|empty|idle|noop|timeout|timed|crash|stuck|loop|abandon|block|never|gave"
    "|revert|regress|duplic|redund|repet|busywork"
)
_PURPOSE = re.compile("goal|priorit|revenue|strateg|mission|objective|business|roadmap", re.I)


@check
def recurring_reason(fleet: Fleet) -> Iterator[Finding]:
    """Most low scores for sessions that did not fail cite one reason, such as a single goal."""
    shipped = fleet.may_have_shipped & ~np.isnan(fleet.score) & ~fleet.failed & fleet.unexplained
    reasons = {
        row: reason[:_REASON_CHARACTERS].lower()
        for row in np.flatnonzero(shipped).tolist()
        if (reason := fleet.sessions[row].judge_reason)
    }
    words = {row: set(_WORD.findall(reasons[row])) for row in list(reasons)[-_NEWEST:]}
    low = fleet.mask(np.array(list(words), dtype=np.intp))
    low &= fleet.score < fleet.settings.steering.threshold
    for part in fleet.slices((*FLEET, ("harness",), ("category",)), low):
        in_low = Counter(word for row in part.rows.tolist() for word in sorted(words[row]))
        for word, count in sorted(in_low.items(), key=lambda item: (-item[1], -len(item[0]))):
            if count < max(_FEWEST, len(part.rows) / 2):
                break
            citing = np.array([row for row in words if word in words[row]])
            others = np.array([row for row in words if word not in words[row]])
            if _ORDINARY.match(word) or len(others) < _FEWEST:
                continue
            tally = f"{count} of {len(part.rows)} recent low scores for {sessions_in(part.subject)}"
            if finding := _bias(fleet, f"{tally} that did not fail cite “{word}”.", citing, others):
                # Older sessions would steer in place of those that are set aside.
                older = [row for row in reasons if row not in words and word in reasons[row]]
                yield replace(finding, rows=np.r_[np.array(older, dtype=np.intp), citing])
                return


def _bias(fleet: Fleet, opening: str, citing: Rows, others: Rows) -> Finding | None:
    """The finding, if the reason costs much and nothing else sets these sessions apart."""
    cost = fleet.score[others].mean() - fleet.score[citing].mean()
    theirs, usual = known(fleet.deliverables[citing]), known(fleet.deliverables[others])
    is_counted = bool(theirs.any() and usual.any())
    base = np.where(fleet.score_is_grade, np.nan, fleet.base)
    grades, usual_grades = known(base[citing]), known(base[others])
    is_graded = bool(len(grades) and len(usual_grades))
    # A grade that has the judge's score folded in follows it by a part of the way.
    grade_agrees = is_graded and usual_grades.mean() - grades.mean() > 2 * cost / 3
    if cost < 0.1 or grade_agrees or (is_counted and theirs.mean() < 0.7 * usual.mean()):
        return None
    # With only the judge's word for the grade, it stands unless it is about the work's purpose.
    reasons = [fleet.sessions[row].judge_reason or "" for row in citing.tolist()]
    on_purpose = sum(bool(_PURPOSE.search(reason)) for reason in reasons) > len(reasons) / 2
    subject = sharpen(fleet, {}, citing)
    return Finding(
        "measurement",
        subject,
        citing,
        f"{opening} The {len(citing)} {sessions_in(subject)} whose recent verdicts do so score "
        f"{cost:.2f} less than the rest" + (", with as much output." if is_counted else "."),
        "Check that the judge's goals cover upkeep, and score execution apart from them.",
        set_aside=bool(
            fleet.score_in_grade[citing].mean() > 0.5 and (is_graded or (is_counted and on_purpose))
        ),
    )
