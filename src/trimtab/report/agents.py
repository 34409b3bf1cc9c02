"""Ranks agents by average grade, and tests whether the gaps between them could be chance."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import hypot, sqrt
from statistics import NormalDist
from typing import Literal

import orjson

from trimtab.core.text import beside, plural, quoted
from trimtab.settings.steering import SteeringSettings
from trimtab.storage.rows import Connection, fetch_dicts
from trimtab.storage.session_queries import SessionFilter

Standing = Literal["weaker", "stronger", "unclear", "too_few"]

AGENTS_NOTE = (
    "Averages are grades from 0 to 1, and ± is the margin of error. They leave out idle sessions, "
    "which found nothing to do. An agent is called weaker or stronger only if the gap is too large "
    "for chance."
)
RETIRED_AFTER = timedelta(days=14)
"""An agent that has not run for this long, while others have, is not named as the weakest."""
_CHANCE = 0.05
"""The accepted chance of calling some agent weaker when all agents are really equal."""
_USUAL_SPREAD, _USUAL_WEIGHT = 0.15, 4
"""A prior standard deviation of grades, and its weight, since a few grades can agree by luck."""

# Idle sessions are left out, as in the categories' averages: a job that rightly finds nothing to do
# is not weak.
_TALLIES = """
    SELECT agent, count(*) AS sessions, count(*) FILTER (kind = 'restraint') AS idle,
           count(work) AS n, avg(work) AS mean, coalesce(var_pop(work), 0) AS variance,
           max(time) AS last_session
    FROM (SELECT {by} AS agent, kind, time,
                 if(kind = 'restraint' OR id IN (SELECT unnest(from_json(?, '["VARCHAR"]'))),
                    NULL, grade) AS work
          FROM sessions WHERE {by} IS NOT NULL AND {where})
    GROUP BY agent"""


@dataclass(frozen=True, slots=True)
class AgentGrade:
    agent: str
    sessions: int
    idle: int
    last_session: datetime
    work_sessions: int
    """How many of its sessions are graded, not idle, and not set aside by an alert."""
    work_grade: float | None
    margin: float | None
    """Two standard errors of `work_grade`."""
    others_grade: float | None
    """The average grade of all other agents' work sessions."""
    standing: Standing
    """How this agent compares with all the others together."""


def rank_agents(
    snapshot: Connection,
    chosen: SessionFilter,
    set_aside: Collection[str],
    settings: SteeringSettings,
    by: Literal["agent", "category"] = "agent",
) -> list[AgentGrade]:
    """Each agent's (or category's) grades, lowest average first. Those with too few come last."""
    withheld = orjson.dumps(list(set_aside)).decode()
    query = _TALLIES.format(by=by, where=chosen.where)
    rows = fetch_dicts(snapshot, query, withheld, *chosen.parameters)
    graded = [row for row in rows if row["n"]]
    count, total = sum(r["n"] for r in graded), sum(r["n"] * r["mean"] for r in graded)
    squares = sum(r["n"] * r["variance"] for r in graded) + _USUAL_WEIGHT * _USUAL_SPREAD**2
    pooled = squares / (count - len(graded) + _USUAL_WEIGHT)
    # Among many agents one is bound to look bad, so each needs a wider gap.
    needed = NormalDist().inv_cdf(1 - _CHANCE / max(len(graded), 2))

    found = []
    for row in rows:
        n, mean, rest = row.pop("n"), row.pop("mean"), None
        variance = max(row.pop("variance"), pooled)
        standing: Standing = "too_few" if n < settings.lane_min_sessions else "unclear"
        if 0 < n < count:
            rest = (total - n * mean) / (count - n)
            is_clear = abs(mean - rest) > needed * sqrt(variance / n + pooled / (count - n))
            if is_clear and min(n, count - n) >= settings.lane_min_sessions:
                standing = "weaker" if mean < rest else "stronger"
        margin = 2 * sqrt(variance / n) if n else None
        mean, margin, rest = (None if it is None else round(it, 4) for it in (mean, margin, rest))
        row |= {"work_sessions": n, "work_grade": mean, "margin": margin, "others_grade": rest}
        found.append(AgentGrade(**row, standing=standing))
    return sorted(found, key=_rank)


def _rank(agent: AgentGrade) -> tuple[bool, bool, float, str]:
    return agent.standing == "too_few", not agent.work_sessions, agent.work_grade or 0, agent.agent


def are_level(one: AgentGrade, other: AgentGrade) -> bool:
    gap = abs((one.work_grade or 0) - (other.work_grade or 0))
    return gap <= hypot(one.margin or 0, other.margin or 0)


def weakest_sentence(agents: Sequence[AgentGrade], settings: SteeringSettings) -> str:
    """The answer to "which agent is weakest?", for agents in the order of `rank_agents`."""
    if not agents:
        return (
            "No agent is known for these sessions. Trimtab looks for a name in journals' folder "
            "and file names, in logs of runs, and at the start of commit subjects, as in `scout: "
            "add leads`. "
            "`trimtab stats --by category` compares kinds of work instead."
        )
    if not (ranked := [agent for agent in agents if agent.standing != "too_few"]):
        fewest = plural(settings.lane_min_sessions, "graded session")
        return f"It is too early to say which agent is weakest: none has {fewest} of work."
    since = max(agent.last_session for agent in agents) - RETIRED_AFTER
    active = [agent for agent in ranked if agent.last_session >= since] or ranked
    note = f" Agents that stopped over {RETIRED_AFTER.days} days ago are not considered."
    return _weakest(active, settings) + note * (active[0] is not ranked[0])


def _weakest(ranked: Sequence[AgentGrade], settings: SteeringSettings) -> str:
    def described(agent: AgentGrade) -> str:
        grade = beside(agent.work_grade or 0, settings.threshold)
        sessions = plural(agent.work_sessions, "session")
        return f"{quoted(agent.agent, 60)}, which averages {grade} over {sessions}"

    if weaker := [agent for agent in ranked if agent.standing == "weaker"]:
        if (second := next(iter(weaker[1:]), None)) and are_level(weaker[0], second):
            both = f"{described(weaker[0])}, and {described(second)}"
            return f"The weakest agents, about level, are {both}."
        lead = (
            "The weakest agent is"
            if weaker[0] is ranked[0]
            else "The weakest agent whose gap is too large to be chance is"
        )
        return f"{lead} {described(weaker[0])}. The others average {weaker[0].others_grade:.2f}."
    if len(ranked) == 1:
        return f"Only one active agent has enough graded work to rank: {described(ranked[0])}."
    return (
        f"No active agent is clearly the weakest. The lowest is {described(ranked[0])}, "
        "but the gap may be chance."
    )
