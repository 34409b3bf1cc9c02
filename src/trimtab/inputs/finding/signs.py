"""Scores the signs that a dated series of files is a journal, and not a blog or a changelog."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from trimtab.inputs.finding.candidates import DatedFiles, Sample, is_daily, is_titled_as_an_entry
from trimtab.inputs.finding.words import hint_of
from trimtab.inputs.front_matter import split_front_matter
from trimtab.inputs.journals.headings import part_named
from trimtab.inputs.journals.splitting import counts_sessions, names_a_session, names_a_story

FIRST_AGENTS = date(2023, 1, 1)
_DENSE_DAYS = 2
_SPARSE_DAYS = 6
_PUBLISHING_KEY = re.compile(
    r"(?im)^(?:layout|permalink|slug|draft|published|pub_?date\w*|excerpt|categories|authors"
    r"|(?:hero|cover|og)_?image|image|cover|sidebar_\w+|attendees|deciders) *[:=]"
)
_VERSION = re.compile(r"(?i)^\W*(?:v|version |release )?\d{1,3}\.\d+(?:\.\d+)?\b")
_FILE = re.compile(
    r"(?a)[\w/-]\.(?:py|[jt]sx?|rs|go|java|kt|rb|php|c|cpp|cs|h|swift|lean|sh|sql|vue|css|html"
    r"|json|ya?ml|toml|md)\b(?![)/])|\bPR ?#?\d"
)
_COMMIT = re.compile(r"(?a)(?<![\w/#=-])(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,12}(?![\w/-])")
_HEADING = re.compile(r"^#{2,4} (.+)", re.MULTILINE)
_FEWEST_UNNAMED = 3
_HABIT = 6
_BLANK = re.compile(r"[-*](?: \[ \])?|.*[:：]\**")
_UNFILLED = 0.7
_FEWEST_DOUBTED = 20


class Sign(NamedTuple):
    points: int
    text: str
    is_telling: bool = True
    """False if any dated series in a busy repository might show it."""


STRONG = 2
"""The points of a sign that few other series show."""
NAMED = Sign(STRONG, "named as a journal")


def signs_of(candidate: DatedFiles, has_agent: bool) -> list[Sign]:
    """The signs for and against the candidate being a journal. Empty if it is clearly not one."""
    if _is_something_else(candidate):
        return []
    signs = list(_signs(candidate))
    # People's notes are dated and numbered too, so require some further evidence.
    is_of_work = _most(candidate, lambda it: _FILE.search(it.text) or _reports_work(it))
    is_named = NAMED in signs and any(time.day for time in candidate.times)
    if not (has_agent or is_of_work or is_named or candidate.is_log):
        return []
    return [*signs, *[Sign(1, "an agent works here", False)] * has_agent]


def days_of(candidate: DatedFiles) -> list[date]:
    times = [*candidate.times, *(sample.when for sample in candidate.samples)]
    return sorted({time.day for time in times if time.day})


def _hint(candidate: DatedFiles) -> str | None:
    hints = [hint_of([sample.title]) for sample in candidate.samples]
    agreed = hints[0] if len(hints) > 1 and len(set(hints)) == 1 else None
    # Agents' memory folders hold reference notes too. Those named by a day are the journal.
    dated = sum(time.day is not None for time in candidate.times)
    home = next((name for name in candidate.names if name not in ("", "archive")), "")
    is_memory = home == "memory" and 2 * dated > len(candidate.times)
    is_titled = len(hints) > 2 and _most(candidate, is_titled_as_an_entry)
    return "journal" if is_memory or is_titled else hint_of(candidate.names) or agreed


def _is_daily(candidate: DatedFiles) -> bool:
    return is_daily([sample.label for sample in candidate.samples])


def _is_something_else(candidate: DatedFiles) -> bool:
    days, hint = days_of(candidate), _hint(candidate)
    return (
        hint == "other"
        or (hint == "doubtful" and not _is_beyond_doubt(candidate))
        or (hint is None and len(candidate.times) < _FEWEST_UNNAMED)
        or _most(candidate, _is_for_publishing)
        or _most(candidate, _is_a_blank_form)
        or _most(candidate, lambda it: _VERSION.match(it.label))
        or (bool(days) and days[-1] < FIRST_AGENTS)
        or not (_most(candidate, lambda it: it.when.day) or _is_an_undated_journal(candidate))
    )


def _is_beyond_doubt(candidate: DatedFiles) -> bool:
    is_long = len(candidate.files) >= _FEWEST_DOUBTED
    tells_work = _most(candidate, _reports_work) and _usual_gap(candidate) == 0
    return is_long and (_is_timed(candidate) or _is_counted(candidate) or tells_work)


def _usual_gap(candidate: DatedFiles) -> int | None:
    """The median gap between entries in days, or None if fewer than two are dated."""
    days = sorted(time.day for time in candidate.times if time.day)
    gaps = [(later - earlier).days for earlier, later in pairwise(days)]
    return median_low(gaps) if gaps else None


def _is_timed(candidate: DatedFiles) -> bool:
    return _most(candidate, lambda it: it.when.day and it.when.clock)


def _is_for_publishing(sample: Sample) -> bool:
    front_matter, _ = split_front_matter(sample.text)
    return sample.text.startswith("+++") or bool(_PUBLISHING_KEY.search(front_matter))


def _is_a_blank_form(sample: Sample) -> bool:
    lines = [line.strip() for line in sample.text.splitlines() if not line.startswith("#")]
    unfilled = [bool(_BLANK.fullmatch(line)) for line in lines if line]
    return sum(unfilled) > _UNFILLED * len(unfilled)


def _is_an_undated_journal(candidate: DatedFiles) -> bool:
    """Whether undated entries form a journal. Numbering is not enough: courses have it too."""
    is_known = hint_of(candidate.names) == "journal" or _most(
        candidate, lambda it: it.when.clock or _reports_work(it)
    )
    tells_stories = candidate.is_log and _most(
        candidate, lambda it: names_a_story(it.label) and _reports_work(it)
    )
    return is_known and (tells_stories or _is_counted(candidate))


def _signs(candidate: DatedFiles) -> Iterator[Sign]:
    if _is_timed(candidate):
        is_a_habit = len(candidate.times) >= _HABIT
        yield Sign(STRONG if is_a_habit else 1, "timed to the minute", is_a_habit)
    if _is_counted(candidate):
        yield Sign(STRONG, "numbered as sessions")
    if _hint(candidate) == "journal":
        yield NAMED
    elif _hint(candidate) == "doubtful":
        yield Sign(-1, "named as something else", False)
    if _is_daily(candidate):
        yield Sign(1, "one for each day")
    if (gap := _usual_gap(candidate)) is not None and gap <= _DENSE_DAYS:
        yield Sign(1, "close together", False)
    elif gap is not None and gap >= _SPARSE_DAYS:
        yield Sign(-1, "far apart", False)
    names_files = _most(candidate, lambda it: _FILE.search(it.text))
    if names_files:
        yield Sign(1, "they name files", False)
    if _most(candidate, _reports_work):
        yield Sign(1, "they report work")
    elif names_files and _share_a_form(candidate):
        yield Sign(1, "they follow one form")


def _reports_work(sample: Sample) -> bool:
    parts = map(part_named, _HEADING.findall(sample.text))
    return bool(_COMMIT.search(sample.text)) or not {"execution", "deliverables"}.isdisjoint(parts)


def _share_a_form(candidate: DatedFiles) -> bool:
    headings = Counter(h for it in candidate.samples for h in set(_HEADING.findall(it.text)))
    return sum(count > max(len(candidate.samples) / 2, 1) for count in headings.values()) > 1


def _is_counted(candidate: DatedFiles) -> bool:
    return _most(candidate, lambda it: counts_sessions(it.label) or _is_numbered(it.title))


def _is_numbered(title: str) -> bool:
    return counts_sessions(title) and names_a_session(title)


def _most(candidate: DatedFiles, test: Callable[[Sample], object]) -> bool:
    return 2 * sum(bool(test(sample)) for sample in candidate.samples) > len(candidate.samples)
