"""Chooses the recurring problem to mention to a starting agent. It reads plain JSON for speed."""

from collections.abc import Mapping, Sequence
from typing import Any

from trimtab.core.text import one_line, plural, quoted

_SHOWN = ("kind", "title", "session_count", "last_seen", "example")
_OFFER = " With no task ready, fixing it would be useful work."
_TITLE_CHARS = 100
_EXAMPLE_CHARS = 140


def bearing_on(
    pick: Mapping[str, Any] | None, problems: Sequence[Mapping[str, Any]]
) -> dict[str, Any] | None:
    """The problem most relevant to the pick. `problems` must be sorted worst first.

    Confirmed problems come first. Then the order is: those about the pick's task (with no task,
    those that an agent can fix), those about its category, and the rest.
    """
    task, category = (pick["task"], pick["category"]) if pick else (None, None)
    own = [problem for problem in problems if task in problem["tasks"]]
    general = [problem for problem in problems if not (task and problem["tasks"])]
    same_work = [problem for problem in general if category in problem["categories"]]
    fixable = [problem for problem in general if not task and problem.get("needs") == "agent"]
    ordered = [*own, *fixable, *same_work, *general]
    if not (chosen := min(ordered, key=lambda it: bool(it.get("unconfirmed")), default=None)):
        return None
    is_the_work = chosen in fixable and not chosen.get("unconfirmed")
    return {name: chosen[name] for name in _SHOWN} | {"in_place_of_a_task": is_the_work}


def problem_line(problem: Mapping[str, Any]) -> str:
    """Describe the problem in one line. Sessions wrote its text, so that is safely quoted."""
    title, example = problem["title"], problem["example"]
    words = one_line(title, _TITLE_CHARS)
    if title in example:
        words = one_line(example, _TITLE_CHARS + _EXAMPLE_CHARS)
    elif len(title) > _TITLE_CHARS:  # A whole title says more than half of one and an example.
        words = one_line(title, _TITLE_CHARS + _EXAMPLE_CHARS)
    elif example.strip("-*. ") not in title:
        words += f"; for example: {one_line(example, _EXAMPLE_CHARS)}"
    source = f"{plural(problem['session_count'], 'session')} up to {problem['last_seen'][:10]}"
    if problem["kind"] == "review":
        source = f"a model's review of work up to {problem['last_seen'][:10]}"
    elif not problem["session_count"]:
        source = f"commits or files up to {problem['last_seen'][:10]}"
    offer = _OFFER if problem.get("in_place_of_a_task") else ""
    return f"Recurring problem, quoted from {source}: {quoted(words, len(words))}{offer}"
