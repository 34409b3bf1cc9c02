"""The data model of a digest. A *theme* is a group of related sessions that got something done."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel

from trimtab.core.text import one_line, plural

TITLE_CHARS = 140


def examples(lead: str, texts: Iterable[str]) -> str:
    return f"{lead}: " + "; ".join(f"“{one_line(text, 100)}”" for text in texts)


class Item(BaseModel):
    text: str
    details: list[str] = []
    source: str | None = None
    """Where the item is written in the workspace, as `path` or `path:line`."""
    command: str | None = None
    """A command that shows more about the item, or resolves it."""
    session_ids: list[str] = []


class Theme(BaseModel):
    title: str
    """A title from a model's review, or else from the theme's best commit or session."""
    also: list[str] = []
    """The titles of the theme's next best commits or sessions."""
    session_ids: list[str]
    """The theme's sessions, best first."""
    files: list[str] = []
    """The files that the theme's sessions changed most."""
    worth: float
    """A score for ranking: the sum of each grade's excess over 0.5, with diminishing returns."""
    found_by: Literal["rule", "model"] = "rule"

    def as_item(self) -> Item:
        by_model = ", in a model's words" * (self.found_by == "model")
        count = len(self.session_ids)
        extent = plural(count, "session", "" if by_model else "related sessions") + by_model
        return Item(
            text=f"{one_line(self.title, 2 * TITLE_CHARS if by_model else TITLE_CHARS)} ({extent})",
            details=[examples("Also", self.also)] if self.also else [],
            session_ids=self.session_ids,
        )


class Totals(BaseModel):
    sessions: int
    useful: int
    wasted: int
    """How many sessions changed only their notes, had nothing to show, failed, or were idle."""
    mean_grade: float | None
    cost_usd: float | None
    wasted_usd: float | None


class Section(NamedTuple):
    name: str
    heading: str
    items: list[Item]


class Digest(BaseModel):
    since: datetime
    until: datetime
    summary: str
    state: str
    """How the newest sessions are doing, whatever the period."""
    totals: Totals
    totals_before: Totals
    """The totals of the previous period of the same length."""
    last_session: datetime | None
    """The time of the newest session up to `until`, even if that was before `since`."""
    needs_owner: list[Item]
    done: list[Theme]
    """The themes of the finished work, the most valuable first."""
    other_done: list[Item]
    """The useful sessions that are in no theme, and what was not counted."""
    wasted: list[Item]
    agents: list[Item]
    best_agent: str | None
    worst_agent: str | None
    changed: list[Item]
    next: list[Item]

    def sections(self) -> list[Section]:
        done = [*(theme.as_item() for theme in self.done), *self.other_done]
        nothing = Item(text="Trimtab found no request or problem for you, and no new alert.")
        sections = [
            Section("needs_owner", "Needs you", self.needs_owner or [nothing]),
            Section("done", "What got done", done),
            Section("wasted", "What was wasted", self.wasted),
            Section("agents", "Best and worst", self.agents),
            Section("changed", "What changed", self.changed),
            Section("next", "What comes next", self.next),
        ]
        return [section for section in sections if section.items]
