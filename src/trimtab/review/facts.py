"""What Trimtab already knows, as the opening parts of the brief that a reviewing model reads."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence

from trimtab.core.text import one_line, plural, some_of
from trimtab.inputs.names import relative_to
from trimtab.inputs.tasks.task import CLOSED, Task
from trimtab.inputs.workspace import Workspace
from trimtab.insights.dismissals import read_dismissals
from trimtab.insights.problem import Problem
from trimtab.insights.tables import OWN_SESSIONS
from trimtab.review.brief import Part, known
from trimtab.review.log import Finding
from trimtab.review.material import COMMITS, Material
from trimtab.storage.warehouse import Warehouse

MOST_NAMED = 8
_FIGURES = """
    count(*) AS sessions, round(avg(grade), 2) AS grade, round(sum(cost_usd), 2) AS cost,
    count(*) FILTER (failed) AS failed, count(*) FILTER (blocked) AS blocked,
    sum(tool_failures) AS failed_calls"""
_AUTHORS = f"""
    SELECT split_part(author, ' <', 1) AS name, list(coalesce(reason, 'in sessions')) AS reasons
    FROM (FROM commits WHERE time <= ? ORDER BY time DESC, id LIMIT {COMMITS})
    LEFT JOIN commits_left_out USING (id) GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {MOST_NAMED}"""


def known_facts(
    warehouse: Warehouse,
    workspace: Workspace,
    material: Material,
    problems: Sequence[Problem],
    tasks: Sequence[Task],
    findings: Sequence[Finding],
) -> list[Part]:
    """The brief's parts on the fleet's figures, known problems, open work and earlier reviews.

    `problems` and `tasks` are those that rules found. `findings` come from earlier reviews.
    """
    dismissed = {dismissal.id for dismissal in read_dismissals(workspace.state)}

    def listed(id: str, about: str, title: str) -> str:
        return f"id {id} ({'the owner has dismissed it' if id in dismissed else about}): {title}"

    def is_shareable(path: str | None) -> bool:
        return not (path and material.reviewable.is_private(path))

    private_tasks = {it.id for it in tasks if not is_shareable(it.path_in(workspace.root))}
    by_rule = (
        listed(it.id, f"by a rule, {plural(it.session_count, 'session')}", it.title)
        for it in problems
        if private_tasks.isdisjoint(it.tasks)
    )
    open_tasks = (
        listed(it.id, one_line(it.reason, 60), one_line(it.title, 100))
        for it in sorted(tasks, key=lambda it: (not it.ready, it.position, it.id))
        if it.state not in CLOSED and it.id not in private_tasks
    )
    earlier = (
        listed(it.id, it.section, it.title)
        for it in findings
        if is_shareable(it.file) and (not it.lapsed or it.id in dismissed)
    )
    return [
        known("The fleet, in Trimtab's figures", 5, _fleet(warehouse, workspace, material)),
        known("Problems that Trimtab has found", 3, by_rule),
        known("Open work that Trimtab has found", 3, open_tasks),
        known("What earlier reviews found: repeat what still holds", 6, earlier),
    ]


def _fleet(warehouse: Warehouse, workspace: Workspace, material: Material) -> Iterator[str]:
    yield f"The newest work is of {material.end:%Y-%m-%d %H:%M} UTC."
    yield from (f"The owner's goal: {goal}" for goal in workspace.settings.judge.goals)
    for kind in ("journals", "records", "tasks"):
        places = filter(os.path.exists, getattr(workspace.inventory.sources, kind))
        paths = (relative_to(str(workspace.root), place) for place in places)
        shown = [path for path in paths if not material.reviewable.is_private(path)]
        yield f"Its {kind} are read from: {some_of(shown, MOST_NAMED) or 'no fixed place'}."
    for row in warehouse.rows(_AUTHORS, workspace.now):
        reasons: list[tuple[str, int]] = Counter(sorted(row["reasons"])).most_common()
        counts = ", ".join(f"{count} {reason}" for reason, count in reasons)
        yield f"Recent commits by {row['name']}, in sessions or else left out and why: {counts}."
    # An agent's name may come from a journal, so it is sent only if one of its sessions may be.
    agents = {it.agent for it in material.sessions if it.agent and it.id not in material.withheld}
    warehouse.as_view("shareable_agents", agent=agents)
    week = f"time > to_timestamp({material.end.timestamp()}) - INTERVAL 7 DAY"
    slices = {
        "'All sessions'": "true",
        "'The last 7 days'": week,
        "'Agent ' || agent": "agent IN (FROM shareable_agents)",
        "'Evidence of ' || kind": "kind IS NOT NULL",
        "'Work on ' || category": "true",
    }
    for name, condition in slices.items():
        for row in warehouse.rows(f"""
            SELECT {name} AS name, {_FIGURES} FROM {OWN_SESSIONS} AND {condition}
            GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {MOST_NAMED}"""):
            figures = (
                plural(row["sessions"], "session"),
                row["grade"] and f"mean grade {row['grade']} of 1",
                row["cost"] and f"{row['cost']} dollars",
                row["failed"] and f"{row['failed']} failed",
                row["blocked"] and f"{row['blocked']} blocked",
                row["failed_calls"] and plural(row["failed_calls"], "failed call"),
            )
            yield f"{row['name']}: {', '.join(filter(None, figures))}."
