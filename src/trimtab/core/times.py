"""Parses timestamps, in the formats that logs and people use, into UTC."""

import re
import warnings
from datetime import UTC, datetime, timedelta, timezone, tzinfo

_ZONE_OFFSET_HOURS = {
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
    "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3,
    "IST": 5.5, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11,
    "NZST": 12, "NZDT": 13,
}  # fmt: skip
ZONE_ABBREVIATIONS = {
    name: timezone(timedelta(hours=hours)) for name, hours in _ZONE_OFFSET_HOURS.items()
}
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
"""A pattern for a month's name, whole or shortened."""
_EPOCH = re.compile(r"\d{9,13}(?:\.\d+)?")
_YEAR_LAST = re.compile(r"(?<![\d/:-])(\d{1,2})[/-](\d{1,2})[/-]\d{2,4}\b")
_DOTTED = re.compile(r"\d{1,2}\.\d{1,2}\.\d{2,4}\b")
_HOUR_24 = re.compile(r"(?<=\d[T ])24(?=:\d\d)")
"""Some clocks call the hour after midnight 24, and keep the date of the day before."""
_MILLISECONDS_FROM = 1e11


def parse_time(value: object, zone: tzinfo = UTC) -> datetime:
    """Parse `value` into UTC, assuming `zone` if it has none. Raises ValueError with the reason."""
    try:
        moment = value if isinstance(value, datetime) else _parse_text(str(value).strip())
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    except OverflowError as error:
        raise ValueError(f"{str(value)[:40]!r} is out of range") from error


def _parse_text(text: str) -> datetime:
    if _EPOCH.fullmatch(text):
        seconds = float(text)
        return datetime.fromtimestamp(seconds / (1000 if seconds > _MILLISECONDS_FROM else 1), UTC)
    try:
        return datetime.fromisoformat(text)  # The usual case, and far faster than dateutil.
    except ValueError:
        text, days = _HOUR_24.subn("00", text[:80], count=1)
        return _parse_loosely(text) + timedelta(days=days)


def _parse_loosely(text: str) -> datetime:
    from dateutil import parser  # Slow to import, and seldom needed.

    if found := _YEAR_LAST.search(text):
        first, second = int(found[1]), int(found[2])
        if first != second and max(first, second) <= 12:
            raise ValueError(f"{text!r} could be day/month or month/day; write it as YYYY-MM-DD")
    try:
        with warnings.catch_warnings(action="error"):  # An unknown zone only warns.
            # dateutil fills in a missing year, month or day from `default`. Parsing with two
            # different defaults reveals that.
            one, other = (
                parser.parse(
                    text,
                    default=datetime(year, part, part),  # noqa: DTZ001
                    dayfirst=bool(_DOTTED.match(text)),
                    tzinfos=ZONE_ABBREVIATIONS,
                )
                for year, part in ((2000, 1), (2004, 3))
            )
    except (ValueError, Warning) as error:
        raise ValueError(f"{text!r} is not a date and time") from error
    if one != other:
        raise ValueError(f"{text!r} is not a whole date")
    return one
