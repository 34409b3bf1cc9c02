"""The sessions that match a query, each with an excerpt."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from trimtab.insights.problem import Problem
from trimtab.search.elsewhere import first_of_each_kind, places_elsewhere
from trimtab.search.index import Kind, Passage, SearchIndex, open_index
from trimtab.search.words import Term, parse_query
from trimtab.state import StateDir
from trimtab.storage.rows import Connection
from trimtab.storage.session_queries import SessionFilter
from trimtab.storage.snapshot import open_snapshot

EXCERPT_CHARS = 200


class Match(NamedTuple):
    id: str
    title: str
    time: datetime
    agent: str | None
    grade: float | None
    excerpt: str
    source: str
    found_in: Kind


class Results(NamedTuple):
    matches: list[Match]
    """The newest first."""
    total: int
    latest_work: Match | None
    """The newest match that has the words in its title, commit subjects or file names."""
    searched: int
    """How many sessions passed the filters."""
    elsewhere: list[Passage]
    """The worst matching problem, and the newest matching commit that is in no session."""


def search(
    state: StateDir, query: str, chosen: SessionFilter, limit: int, problems: Sequence[Problem] = ()
) -> Results:
    """Search the sessions that pass the filter `chosen`. A `limit` of 0 means no limit."""
    terms = parse_query(query)
    with open_snapshot(state.snapshot) as snapshot, open_index(state.search_index) as index:
        rows, total = _newest(snapshot, chosen, index.matching(terms), limit)
        worked, _ = _newest(snapshot, chosen, index.matching(terms, in_its_work=True), 1)
        return Results(
            matches=[_match(index, terms, row) for row in rows],
            total=total,
            latest_work=_match(index, terms, worked[0]) if worked else None,
            searched=chosen.count(snapshot),
            elsewhere=first_of_each_kind(places_elsewhere(index, problems), terms),
        )


_Row = tuple[str, str, datetime, str | None, float | None]


def _newest(
    snapshot: Connection, chosen: SessionFilter, ids: str, limit: int
) -> tuple[list[_Row], int]:
    rows = snapshot.execute(
        f"""SELECT id, title, time, agent, grade, count(*) OVER () FROM sessions
            WHERE id IN (SELECT unnest(from_json(?, '["VARCHAR"]'))) AND {chosen.where}
            ORDER BY time DESC, id DESC LIMIT ?""",
        [ids, *chosen.parameters, limit or None],
    ).fetchall()
    return [row[:-1] for row in rows], rows[0][-1] if rows else 0


def _match(index: SearchIndex, terms: Sequence[Term], row: _Row) -> Match:
    """Build a result. Its excerpt is from the first line that has the most query terms."""
    best, most = Passage("title", row[0], row[1]), 0
    for passage in index.passages(row[0]):
        present = [term for term in terms if term.is_in(passage.text)]
        for line in passage.text.splitlines() if len(present) > most else ():
            if len(found := [term for term in present if term.is_in(line)]) > most:
                best, most = passage._replace(text=_around(found[0], line)), len(found)
    return Match(*row, best.text, best.source, best.kind)


def _around(term: Term, line: str) -> str:
    line = " ".join(line.split())
    end = bisect_left(range(len(line)), True, key=lambda n: term.is_in(line[:n]))
    start = max(min(end - EXCERPT_CHARS // 2, len(line) - EXCERPT_CHARS), 0)
    stop = start + EXCERPT_CHARS
    return "…" * (start > 0) + line[start:stop] + "…" * (stop < len(line))
