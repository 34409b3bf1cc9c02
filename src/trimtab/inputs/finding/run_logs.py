"""Finds a JSONL or CSV log that has a row for each run, and weighs it against the journals."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from itertools import islice, pairwise
from pathlib import PurePosixPath
from statistics import median_low
from typing import NamedTuple

import orjson

from trimtab.core.errors import InputError
from trimtab.core.limits import MAX_LOGS_SEARCHED, MAX_TEXT_FILE_BYTES
from trimtab.inputs.finding.candidates import SAMPLE
from trimtab.inputs.finding.signs import FIRST_AGENTS
from trimtab.inputs.finding.tree import Place, Tree
from trimtab.inputs.finding.words import hint_of
from trimtab.inputs.journals.moments import read_path
from trimtab.inputs.journals.parse import parse_journal
from trimtab.inputs.records.parse import SPREADSHEETS, numbered_lines, parse_record

ROWS_READ, FEWEST_ROWS = 2000, 5
DAYS_COMPARED = 3
_USUAL_GAP = timedelta(minutes=1), timedelta(days=2)
"""The range for the median gap between a run log's rows. Closer rows are events within one run."""
_FREQUENT = timedelta(hours=6)
_SUFFIXES = (".jsonl", ".ndjson", *SPREADSHEETS)
_NAMED = re.compile(
    r"(?i)(?<![a-z])(?:cycle|run|iteration|tick|heartbeat|loop|agent|history)s?(?![a-z])"
)
_OF_A_RUN = re.compile(r"(?:cycle|run|iteration|tick|session|agent|job|worker)(?:\W|_|id|$)")
_OF_WORK = re.compile(r"summary|actions?|outcome")
_OF_OTHER_THINGS = re.compile(
    r"role|level|severity|sender|permalink|link|url|parentuuid|price|amount"
)


class RunLog(NamedTuple):
    file: PurePosixPath
    fields: frozenset[str]
    times: list[datetime]


def find_run_logs(tree: Tree) -> list[RunLog]:
    """The largest group of related run logs, such as a file for each day with the same fields."""
    files = (folder / name for folder, names in tree.files.items() for name in names)
    possible = (file for file in files if file.suffix.lower() in _SUFFIXES)
    logs = [log for file in islice(possible, MAX_LOGS_SEARCHED) if (log := _read(tree, file))]
    families = [[it for it in logs if _are_kin(it, log)] for log in logs]
    best = max(families, key=lambda family: sum(len(it.times) for it in family), default=[])
    return best if sum(len(log.times) for log in best) >= FEWEST_ROWS else []


def place_of(log: RunLog) -> Place:
    return Place(str(log.file), "a log of runs: each row has a time and some words")


def tells_most_runs(tree: Tree, pages: Sequence[PurePosixPath], logs: Sequence[RunLog]) -> bool:
    """Whether a journal has entries for at least half of the rows in the logs' last days."""
    rows = Counter(time.date() for log in logs for time in log.times)
    days = sorted(rows)[-DAYS_COMPARED:]
    entries = Counter(_entry_days(tree, pages, days))
    is_as_full = 2 * sum(entries[day] for day in days) >= sum(rows[day] for day in days)
    return is_as_full or 2 * entries[None] >= rows.total()


def _entry_days(
    tree: Tree, pages: Sequence[PurePosixPath], days: list[date]
) -> Iterator[date | None]:
    """Yield the date of each entry that may fall on one of `days`, or None if it has no date."""
    for page in pages:
        day = read_path(str(page)).day
        if day in days or len(pages) == 1:
            with suppress(InputError):
                entries = parse_journal(tree.opening(page, MAX_TEXT_FILE_BYTES), str(page))
                yield from (entry.time and entry.time.date() for entry in entries)
        elif not day:
            yield None


def _are_kin(one: RunLog, other: RunLog) -> bool:
    is_near = one.file.parent == other.file.parent or one.file.name == other.file.name
    is_a_copy = (
        one is not other and one.times[0] == other.times[0] and one.file.name == other.file.name
    )
    return (
        is_near
        and not is_a_copy
        and 2 * len(one.fields & other.fields) > len(one.fields | other.fields)
    )


def _read(tree: Tree, file: PurePosixPath) -> RunLog | None:
    hint = hint_of([file.stem, file.parent.name])
    if hint == "other":
        return None
    try:
        lines = (line for _, line in numbered_lines(tree.note(file)))
        first = list(islice(lines, SAMPLE))
        rows = list(_runs(first))
        fields = frozenset(field for _, keys in rows for field in keys)
        is_named = hint == "journal" or bool(_NAMED.search(f"{file.parent.name} {file.stem}"))
        signs = _signs_of_runs(fields, is_named)
        if 2 * len(rows) < len(first) or not (rows and signs):
            return None
        times = [time for time, _ in (*rows, *_runs(islice(lines, ROWS_READ)))]
    except InputError:
        return None
    gap = median_low([abs(b - a) for a, b in pairwise(times)] or _USUAL_GAP[:1])
    is_likely = signs > 1 or tree.has_agent or (is_named and timedelta() < gap <= _FREQUENT)
    return RunLog(file, fields, times) if is_likely and _is_appended_by_runs(times, gap) else None


def _runs(lines: Iterator[str] | list[str]) -> Iterator[tuple[datetime, list[str]]]:
    """The time and fields of each line that has a time and words. One run's lines count once."""
    last = None
    for line in lines:
        with suppress(InputError, orjson.JSONDecodeError):
            record = parse_record(line, UTC)
            if record.account and not (last and last == record.session_id):
                yield record.time, [key.strip().lower() for key in orjson.loads(line)]
            last = record.session_id


def _signs_of_runs(fields: frozenset[str], is_named: bool) -> int:
    """Count the signs that a log's rows are agent runs, and not posts, prices or chat."""
    if any(map(_OF_OTHER_THINGS.fullmatch, fields)):
        return 0
    return is_named + any(map(_OF_A_RUN.match, fields)) + any(map(_OF_WORK.fullmatch, fields))


def _is_appended_by_runs(times: list[datetime], gap: timedelta) -> bool:
    has_clocks = any(time.hour or time.minute for time in times)
    is_apart = gap >= _USUAL_GAP[0] or not has_clocks
    return is_apart and gap <= _USUAL_GAP[1] and max(times).date() >= FIRST_AGENTS
