"""Search results that are not sessions: recurring problems, and commits in no session."""

from collections.abc import Sequence

from trimtab.insights.problem import Problem
from trimtab.search.index import Passage, SearchIndex
from trimtab.search.words import Term
from trimtab.storage.warehouse import Warehouse

NO_SESSION = ""
"""The id under which the index holds the commits that are in no session."""
MOST_COMMITS = 1000


def other_commits(warehouse: Warehouse) -> list[Passage]:
    """The commits that are in no session, as passages, newest first."""
    rows = warehouse.rows(
        """SELECT id, time, subject FROM commits JOIN commits_left_out USING (id)
           WHERE reason NOT IN ('merge', 'empty', 'duplicate') ORDER BY time DESC, id LIMIT ?""",
        MOST_COMMITS,
    )
    return [
        Passage("commit", f"{it['id'][:10]}, {it['time']:%Y-%m-%d}", it["subject"]) for it in rows
    ]


def places_elsewhere(index: SearchIndex | None, problems: Sequence[Problem]) -> list[Passage]:
    """The problems and the commits in no session. Results show only a passage's first line."""
    texts = ("\n".join([it.title, *(quote.text for quote in it.evidence)]) for it in problems)
    seen = (f"last seen {it.last_seen:%Y-%m-%d}" for it in problems)
    commits = index.passages(NO_SESSION) if index else []
    return [*(Passage("problem", *it) for it in zip(seen, texts, strict=True)), *commits]


def first_of_each_kind(places: Sequence[Passage], terms: Sequence[Term]) -> list[Passage]:
    found: dict[str, Passage] = {}
    for place in places:
        if place.kind not in found and all(term.is_in(place.text) for term in terms):
            found[place.kind] = place._replace(text=place.text.partition("\n")[0])
    return list(found.values())
