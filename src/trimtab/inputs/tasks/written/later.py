"""Whether work is written down for a day that has not come."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

from dateutil import parser

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
# Only a date that opens a bracket: in "(by April 20)" it is a deadline.
_PLANNED_FOR = re.compile(rf"(?i)[(（](\d{{4}}-\d\d-\d\d|{_MONTH} \d\d?|\d\d? {_MONTH})(?![\w:])")
_FURTHEST = timedelta(days=180)
"""With no year, a day further off than this is more likely last year's."""


def is_for_later(texts: Iterable[str], now: datetime) -> bool:
    """Such as "Launch week (April 20)", in a task's title or its heading."""
    for written in _PLANNED_FOR.findall("\n".join(texts)):
        with suppress(ValueError):
            if timedelta(days=1) < parser.parse(written, default=now) - now < _FURTHEST:
                return True
    return False
