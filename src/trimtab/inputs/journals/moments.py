"""When a session ran, from its file's name, its folder and its header."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from trimtab.core.times import MONTH, ZONE_ABBREVIATIONS, parse_time

_YEAR = r"((?:19|20)\d\d)"
_YEAR_FIRST = re.compile(
    rf"(?<!\d){_YEAR}[-_./年](\d\d?)[-_./月](\d\d?)(?!\d)"
    rf"|(?<![\da-f]){_YEAR}(\d\d)(\d\d)(?=(?:\d{{4}}|\d{{6}})?(?![\da-f]))"
)
_MONTH_AND_DAY = re.compile(rf"(?<![^/]){_YEAR}/(\d\d)(\d\d)$")
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_SPELT = re.compile(
    rf"(?i)\b(?:{MONTH}[ -]{_DAY},?[ -]\d{{4}}|{_DAY}[ -](?:of )?{MONTH},?[ -]\d{{4}}"
    r"|\d\d?([-/.])\d\d?\1(?:19|20)\d\d|\d\d?/\d\d?/\d\d)\b"
)
_CLOCK = re.compile(
    r"(?i)(?<![\d:+])(\d\d?)(?::(\d\d)(?::(\d\d)(?:\.\d{1,9})?)?|(?= ?[ap]m\b))(?: ?([ap])\.?m\b)?"
)
_CLOCK_IN_NAME = re.compile(r"[Tt_ -]{0,2}(\d\d)[-_:.h]?(\d\d)(?:[-_:.]?(\d\d))?(Z)?(?![^\W_])")
_OFFSET = re.compile(r"(?: ?(?:UTC|GMT) ?| )?([+-])(\d\d?)(?::?(00|30|45))?(?![\d:])")
_ZONE_NAME = re.compile(r"\b[A-Z][a-z]+(?:/[A-Z][A-Za-z_]+){1,2}|(?<![A-Za-z])[A-Z]{1,4}\b")
_ZONES: dict[str, tzinfo] = {"Z": UTC, "UTC": UTC, "GMT": UTC, **ZONE_ABBREVIATIONS}
_REGIONS = {"ET": "America/New_York", "CT": "America/Chicago", "PT": "America/Los_Angeles"}


class PartialTime(NamedTuple):
    """The parts of a date and time that one source, such as a file name or a header, gives."""

    day: date | None = None
    clock: time | None = None
    zone: tzinfo | None = None
    source: str = "header"
    problem: str | None = None

    def filled_from(self, other: "PartialTime") -> "PartialTime":
        same_day = not (self.day and other.day) or self.day == other.day
        timed = other if self.clock is None and same_day else self
        return PartialTime(
            self.day or other.day,
            timed.clock,
            timed.zone or self.zone or other.zone,
            self.source if self.day else other.source,
            self.problem or other.problem,
        )

    def moment(self, zone: tzinfo) -> datetime | None:
        if self.day is None:
            return None
        return datetime.combine(self.day, self.clock or time(), self.zone or zone).astimezone(UTC)


def read_path(path: str) -> PartialTime:
    file = PurePosixPath(path)
    day, end, _ = _find_day(file.stem)
    if day:
        return PartialTime(day, *_clock_in_name(file.stem[end:]), source="name")
    # A date higher up names a backup or a project, not the session.
    near = _MONTH_AND_DAY.sub(r"\1/\2/\3", "/".join([*file.parent.parts[-3:], file.stem]))
    for found in reversed(list(_YEAR_FIRST.finditer(near))):
        if (day := _day_of(found)) and near.count("/", found.end()) <= 2:
            rest = near[found.end() :].removeprefix("/")
            return PartialTime(day, *_clock_in_name(rest), source="folder")
    return PartialTime()


def read_header(texts: Iterable[str]) -> PartialTime:
    """The first date, the first time of day and the first zone that the texts give."""
    stated = PartialTime()
    for text in texts:
        stated = stated.filled_from(_read_text(text[:200]))
    return stated


def reconcile(path: PartialTime, header: PartialTime, zone: tzinfo) -> PartialTime:
    """The time of a one-session file. The path's time wins, unless the header's is more exact."""
    if path.day and not path.zone and header.clock is not None and header.zone:
        stated = header._replace(day=header.day or path.day)
        one, other = stated.moment(zone), path.moment(zone)
        assert one and other
        gap = abs(one - other)
        if gap < timedelta(days=2) and (path.clock is None or gap >= timedelta(minutes=45)):
            return stated._replace(source="header" if header.day else path.source)
        if path.clock is not None:
            return path
    if path.source == "folder" and header.day and header.day != path.day:
        return header
    return path.filled_from(header)


@lru_cache(maxsize=256)
def _read_text(text: str) -> PartialTime:
    if text.isdecimal() and len(text) in (10, 13):
        moment = parse_time(text)
        return PartialTime(moment.date(), moment.time(), UTC)
    day, end, problem = _find_day(text)
    if found := _CLOCK.search(text):
        hour = int(found[1])
        if found[4] and hour <= 12:
            hour = hour % 12 + 12 * (found[4].lower() == "p")
        if clock := _clock(hour, found[2], found[3]):
            return PartialTime(day, clock, _zone_after(text, found), problem=problem)
    clock, zone = _clock_in_name(text[end:]) if day else (None, None)
    return PartialTime(day, clock, zone or _named_zone(text[end : end + 40]), problem=problem)


def _find_day(text: str) -> tuple[date | None, int, str | None]:
    for found in _YEAR_FIRST.finditer(text):
        if day := _day_of(found):
            return day, found.end(), None
    if spelt := _SPELT.search(text):
        try:
            day = parse_time(spelt[0]).date()
        except ValueError as error:
            return None, 0, str(error)
        if 1900 <= day.year < 2100:
            return day, spelt.end(), None
    return None, 0, None


def _day_of(found: re.Match[str]) -> date | None:
    try:
        return date(*(int(number) for number in found.groups() if number))
    except ValueError:
        return None


def _clock(hour: int, minute: str | None, second: str | None) -> time | None:
    try:
        return time(hour, int(minute or 0), int(second or 0))
    except ValueError:
        return None


def _clock_in_name(text: str) -> tuple[time | None, tzinfo | None]:
    if found := _CLOCK_IN_NAME.match(text):
        return _clock(int(found[1]), found[2], found[3]), UTC if found[4] else None
    return None, None


def _zone_after(text: str, clock: re.Match[str]) -> tzinfo | None:
    rest = text[clock.end() : clock.end() + 50]
    offset = _OFFSET.match(rest)
    # "09:00-10:00" is a span of time. An offset follows seconds, a T or "UTC".
    is_span = rest.startswith("-") and not (clock[3] or text[: clock.start()].endswith("T"))
    if offset and not is_span and int(offset[2]) <= 14:
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-size if offset[1] == "-" else size)
    return _named_zone(rest)


def _named_zone(text: str) -> tzinfo | None:
    for name in _ZONE_NAME.findall(text):
        if name in _ZONES:
            return _ZONES[name]
        if "/" in name or name in _REGIONS:
            with suppress(ZoneInfoNotFoundError, ValueError, OSError):
                return ZoneInfo(_REGIONS.get(name, name))
    return None
