"""What the last run's checks found, in one sentence."""

from collections import Counter
from collections.abc import Iterable

from trimtab.core.text import listed, plural
from trimtab.storage.json_values import Row

_OUTCOMES = {
    "FAILED": "failed",
    "ALERT": "raised an alert",
    "passed": "found nothing wrong",
    "no data": "had too little data to run",
}


def result_of(check: Row) -> str:
    if not check.get("applicable", True):
        return "no data"
    return "passed" if check["passed"] else "FAILED" if check["blocking"] else "ALERT"


def check_counts(checks: Iterable[Row]) -> str:
    counts = Counter(map(result_of, checks))
    parts = [f"{counts[key]:,} {words}" for key, words in _OUTCOMES.items() if counts[key]]
    return f"Of {plural(counts.total(), 'check')}, {listed(parts)}." if parts else ""
