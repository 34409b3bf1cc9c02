"""Detects work that is planned for a future date."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

from dateutil import parser

from trimtab.core.times import MONTH

# The date must come straight after the bracket, since "(by April 20)" is a deadline.
_PLANNED_FOR = re.compile(rf"(?i)[(（](\d{{4}}-\d\d-\d\d|{MONTH} \d\d?|\d\d? {MONTH})(?![\w:])")
_FURTHEST = timedelta(days=180)
"""Dates further ahead than this are ignored: with no year, they more likely mean last year."""


def is_for_later(texts: Iterable[str], now: datetime) -> bool:
    """Whether a title or heading names a date over a day ahead, as in "Launch week (April 20)"."""
    for written in _PLANNED_FOR.findall("\n".join(texts)):
        with suppress(ValueError):
            if timedelta(days=1) < parser.parse(written, default=now) - now < _FURTHEST:
                return True
    return False
