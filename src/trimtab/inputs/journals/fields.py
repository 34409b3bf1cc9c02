"""The facts that a journal declares in its header."""

import re
from collections.abc import Mapping

from trimtab.core.redaction import excerpt
from trimtab.inputs.journals.headings import NUMBERED_SESSION

_TIME_KEYS = (
    "timestamp", "datetime", "date", "date/time", "date and time", "date & time", "started",
    "started at", "start", "start time", "time", "utc", "utc timestamp", "session date", "when",
    "created", "created at",
)  # fmt: skip
_NOT_WORK = frozenset({"journal", "log", "daily", "diary", "notes", "session", "uncategorized"})
_ID = re.compile(r"\w(?:[\w.-]{0,78}\w)?(?![\w:])")
_HEX_ID = re.compile(r"(?<=\()[0-9a-f]{6,32}(?=\))")
_SPAN = re.compile(r"(?i)(\d{1,6}(?:[.,]\d{1,3})?) ?(h|m|s)(?:ours?|rs?|in\w*|ec\w*)?(?![a-z])")
_SECONDS = {"h": 3600, "m": 60, "s": 1}


def time_texts(fields: Mapping[str, str], title: str) -> list[str]:
    """The header texts that may say when the session ran, most reliable first."""
    texts = [fields[key] for key in _TIME_KEYS if key in fields]
    return [*texts, title, *(fields.get(key, "") for key in ("session", "timezone", "time zone"))]


def declared_id(fields: Mapping[str, str], title: str) -> str | None:
    for key in ("session id", "session uuid", "run id", "id"):
        if found := _ID.match(fields.get(key, "")):
            return excerpt(found[0], 80)
    # `Session:` often holds a description, such as "review (4f2a9c1e)" or "Autonomous 09:01".
    described = fields.get("session", "")
    found = _HEX_ID.search(described[:200]) or _ID.match(described)
    if found and any(map(str.isdigit, found[0])):
        return excerpt(found[0], 80)
    numbered = NUMBERED_SESSION.search(title)
    is_session = numbered and numbered[0].lower().startswith("session")
    return numbered[1] if numbered and is_session and numbered[1].count("-") != 2 else None


def declared_category(fields: Mapping[str, str]) -> str | None:
    """The category that the header declares. `Type:` is ignored, since it describes the run."""
    value = first_of(fields, "category", "work category", "session category", "lane") or ""
    name = re.split(r"[(,+/|;]| [-—–] ", value)[0].strip(" .[]\"'")
    is_name = 0 < len(name.split()) <= 3 and name[0].isalpha()
    return name if is_name and name.lower() not in _NOT_WORK else None


def declared_duration(fields: Mapping[str, str]) -> float | None:
    for key, unit in (("duration seconds", "s"), ("duration minutes", "m"), ("duration", "")):
        text = fields.get(key, "")[:60].partition("(")[0] + unit
        if clock := re.fullmatch(r"(\d{1,3}):(\d\d):(\d\d)", text):
            return float(int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3]))
        if spans := _SPAN.findall(text):
            return sum(float(n.replace(",", ".")) * _SECONDS[name.lower()] for n, name in spans)
    return None


def first_of(fields: Mapping[str, str], *keys: str) -> str | None:
    return next((excerpt(fields[key], 80) for key in keys if fields.get(key)), None)
