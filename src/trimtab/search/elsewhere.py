"""Search results that are not sessions: recurring problems, and commits in no session."""

from collections.abc import Sequence

from trimtab.insights.problem import Problem
from trimtab.search.index import Passage, SearchIndex
from trimtab.search.words import Term

NO_SESSION = ""
"""The id under which the index holds the commits that are in no session."""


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
