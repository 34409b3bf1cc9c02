"""Parses a commit's subject: its wording without numbers, its ids and its prefix.

A *series* is a kind of id: in "cycle 12", the series is `cycle` and the value is `12`.
"""

import re
from typing import NamedTuple

RUN_WORDS = frozenset({
    "session", "cycle", "run", "iteration", "iter", "tick", "wake", "heartbeat", "loop",
    "ciclo", "sesión", "sessão", "sessione", "séance", "sitzung", "zyklus", "сессия", "цикл",
    "セッション", "サイクル", "会话", "會話", "迭代", "周期", "轮", "輪", "세션", "사이클",
})  # fmt: skip
"""A number after one of these counts sessions, as in "cycle 12"."""
LONG_IDS = "id"
"""The series name for ids such as `a3f9c1`, which are recognised by length and not by a word."""

_ID = re.compile(
    r"(?<![A-Za-z\d])(?P<token>(?:[A-Za-z]+[-_#])*[A-Za-z]*\d[A-Za-z\d]*"
    r"(?:[-_:.][A-Za-z]*\d[A-Za-z\d]*)*)(?P<clock> \(?\d\d?:\d\d\b)?"
)
_WORD_BEFORE = re.compile(r"([^\W\d_]+)\W{0,3}$")
_NAME_AND_VALUE = re.compile(r"(?:([a-z]+)[-_#])*(.*)")
_LETTERS_AND_NUMBER = re.compile(r"([a-z]+)(\d+(?:\W.*)?)")
_HASH = re.compile(r"[\da-f]{6,}")
_UNSPACED_RUN_WORD = re.compile("|".join(sorted(word for word in RUN_WORDS if word > "\u3000")))
_VERSION_OR_DATE = re.compile(r"\d+(?:\.\d+)+|\d{4}-\d\d-\d\d(?:t.*)?|\d\d?:\d\d.*")
_TICKET = re.compile(r"[A-Z]+-\d+")
_LONG_ID = re.compile(
    r"(?<![a-z\d])(?=[a-f]*\d)[\da-f]{6,}(?:[-_](?=[a-f]*\d)[\da-f]{4,})*(?![a-z\d])"
)
_DAY_OR_MONTH = (
    r"\b(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec)\b"
)
_FIGURES = re.compile(rf"(?<![a-z\d])[a-z]*\d[a-z\d]*|{_DAY_OR_MONTH}")
_TIME = re.compile(r"\d\d?:\d\d|\d{4}-\d\d-\d\d")
_AFTER_A_NUMBER = re.compile(r"\d(?::| [-—–|/]|) [(\[]?([\w+-]{2,30})(?:[)\]:]| [-—–|/] )")
_PREFIX = re.compile(
    r"[^\w\[]*(?:\[(?P<bracketed>[^\]]{2,40})\]"
    r"|(?P<word>[\w@./+-]{2,40}(?: [\w#./-]+){0,2}) ?"
    r"(?:\((?P<scope>[^\W\d][^)]{1,39})\))?!?(?:: |：))"
)


class Prefix(NamedTuple):
    bracketed: str | None = None
    """`scout` in `[scout] Add …`."""
    word: str | None = None
    """`scout` in `scout: add …`, and `chore` in `chore(scout): …`."""
    scope: str | None = None


def form_of(subject: str) -> str:
    """The subject with numbers and dates masked, so that subjects from one template are equal."""
    return _FIGURES.sub("0", without_run_tag(subject).casefold())


def without_run_tag(subject: str) -> str:
    """The subject without an opening tag such as `[worker-a3f9c1]`."""
    tag = prefix_of(subject).bracketed
    return subject.partition("]")[2].strip() if tag and LONG_IDS in ids_in(tag) else subject


def prefix_of(subject: str) -> Prefix:
    found = _PREFIX.match(subject)
    return Prefix(*found.groups()) if found else Prefix()


def gives_a_time(subject: str) -> bool:
    return bool(_TIME.search(subject))


def beside_a_time(subject: str) -> str | None:
    """`News scan` in `chore: News scan 16:30 JST`, and in `Day 3 (16:30): News scan`."""
    if not (time := _TIME.search(subject)):
        return None
    before, after = subject[: time.start()], subject[time.end() :]
    return (after.partition(": ")[2] or before.rpartition(": ")[2]).strip(" -([") or None


def after_a_number(subject: str) -> str | None:
    """`scout` in `cycle 12 — scout — found three leads`."""
    return found[1] if (found := _AFTER_A_NUMBER.search(subject)) else None


def ids_in(text: str) -> dict[str, str]:
    """The first value of each series: `{"cycle": "12", "id": "a3f9c1"}`."""
    ids: dict[str, str] = {}
    for found in _ID.finditer(text):
        token = found["token"].lower()
        before, after = text[max(found.start() - 24, 0) : found.start()], text[found.end() :]
        series, value = _split(token, before.casefold(), after)
        is_named = series in RUN_WORDS or _TICKET.fullmatch(found["token"])
        if not is_named and (long_id := _LONG_ID.search(token)):
            series, value = LONG_IDS, long_id[0]
        is_a_reference = before.endswith("#") and series not in RUN_WORDS
        if series and not is_a_reference and not _VERSION_OR_DATE.fullmatch(value):
            ids.setdefault(series, (value.lstrip("0") or "0") + (found["clock"] or ""))
    return ids


def run_ids_in(text: str) -> dict[str, str]:
    """The ids that can only identify a run. Tickets are left out, since others may work on them."""
    return {name: id for name, id in ids_in(text).items() if name in RUN_WORDS or name == LONG_IDS}


def _split(token: str, before: str, after: str) -> tuple[str, str]:
    """Split an id into (series, value). The series is its opening letters or the prior word."""
    parts = _NAME_AND_VALUE.fullmatch(token)
    assert parts
    if parts[1]:
        return parts[1], parts[2]
    if not _HASH.fullmatch(token) and (lettered := _LETTERS_AND_NUMBER.fullmatch(token)):
        return lettered[1], lettered[2]
    word = found[1] if (found := _WORD_BEFORE.search(before)) else LONG_IDS * (len(before) < 3)
    if unspaced := _UNSPACED_RUN_WORD.search(word[-5:] + after.lstrip()[:1]):
        return unspaced[0], token
    # A number in mid-sentence, as in "fix case 12", describes the work and is not an id.
    opens = not found or not before[: found.start()].rstrip()[-1:].isalnum()
    return word if opens or word in RUN_WORDS else "", token
