"""A judge that marks down finished work for one recurring reason."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import Fleet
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
)


@check
def recurring_reason(fleet: Fleet) -> Iterator[Finding]:
    """Most low scores for sessions that did not fail cite one reason, such as a single goal."""
    shipped = fleet.may_have_shipped & ~np.isnan(fleet.score) & ~fleet.failed & fleet.unexplained
    threshold = fleet.settings.steering.threshold
    words = {
        row: set(_WORD.findall(reason[:_REASON_CHARACTERS].lower()))
        for row in np.flatnonzero(shipped)[-_NEWEST:].tolist()
        if (reason := fleet.sessions[row].judge_reason)
    }
    low = [row for row in words if fleet.score[row] < threshold]
    in_low = Counter(word for row in low for word in sorted(words[row]))
    for word, count in sorted(in_low.items(), key=lambda item: (-item[1], -len(item[0]))):
        if count < max(_FEWEST, len(low) / 2):
            return
        citing = np.array([row for row in words if word in words[row]])
        others = np.array([row for row in words if word not in words[row]])
        if _ORDINARY.match(word) or len(others) < _FEWEST:
            continue
        cost = fleet.score[others].mean() - fleet.score[citing].mean()
        theirs, usual = known(fleet.deliverables[citing]), known(fleet.deliverables[others])
        is_counted = bool(theirs.any() and usual.any())
        if cost >= 0.1 and not (is_counted and theirs.mean() < 0.7 * usual.mean()):
            subject = sharpen(fleet, {}, citing)
            yield Finding(
                "measurement",
                subject,
                citing,
                f"{count} of {len(low)} recent low scores for work that did not fail cite "
                f"“{word}”. The {len(citing)} {sessions_in(subject)} whose verdicts do so score "
                f"{cost:.2f} less than the rest"
                + (", with as much output." if is_counted else "."),
                "Check that the judge's goals cover upkeep, and score execution apart from them.",
            )
            return
