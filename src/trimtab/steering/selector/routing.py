"""Chooses a model for each category: the cheapest that is about as good as the best.

In names, a "lane" is a category, a *cell* is one model's sessions in one category, and a *knack* is
a model's extra skill in one category.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from trimtab.core.session import Session
from trimtab.core.text import plural, quoted
from trimtab.settings import Settings

_IN_USE_WITHIN = 200
_GRADES_KEPT = 60
_LEAST_GRADES = 5
"""The grades that a model needs in a category before it is compared with others there."""
_LEAST_NOISE = 0.1
# Prior standard deviations of the effects of the category, the model and the knack on a grade.
_LANE_SPREAD, _MODEL_SPREAD, _KNACK_SPREAD = 0.3, 0.1, 0.06
_CAUTION = 0.5
"""Standard errors by which a cheaper model must clear the margin."""
_CLEAR_LEAD = 1.5
"""Standard errors by which the best model must lead another to be chosen on grades alone."""

Cells = Mapping[tuple[str, str], Sequence[Session]]
"""Graded sessions by (category, model)."""


class Route(NamedTuple):
    model: str
    harness: str | None
    reason: str


@dataclass(frozen=True, slots=True)
class _Option:
    model: str
    grade: float
    error: float
    cost: float | None
    sessions: Sequence[Session]

    def lead_over(self, other: "_Option", errors: float) -> float:
        """This option's lead in grade over `other`, minus `errors` standard errors."""
        return self.grade - other.grade - errors * float(np.hypot(self.error, other.error))

    def __str__(self) -> str:
        price = "" if self.cost is None else f" at ${self.cost:,.2f} a session"
        return f"{quoted(self.model, 60)} averages about {self.grade:.2f}{price}"


def route_lanes(sessions: Sequence[Session], settings: Settings) -> dict[str, Route]:
    """The model for each category in which two have been tried enough and one is preferable."""
    in_use = {session.model for session in sessions[-_IN_USE_WITHIN:] if session.model}
    if len(in_use) < 2:
        return {}
    work: dict[tuple[str, str], list[Session]] = defaultdict(list)
    for session in sessions:
        if session.model in in_use and session.grade is not None and session.kind != "restraint":
            work[session.category, str(session.model)].append(session)
    cells = {cell: members[-_GRADES_KEPT:] for cell, members in sorted(work.items())}
    margin = settings.selector.model_margin
    routes = {lane: _choose(options, margin) for lane, options in _options(cells).items()}
    return {lane: route for lane, route in routes.items() if route}


def _choose(options: Sequence[_Option], margin: float) -> Route | None:
    best, *others = sorted(options, key=lambda option: -option.grade)
    if not others:
        return None
    cheaper = [o for o in others if o.cost is not None and best.cost and o.cost < best.cost]
    if as_good := [o for o in cheaper if o.lead_over(best, _CAUTION) >= -margin]:
        cheapest = min(as_good, key=lambda option: option.cost or 0)
        return _route(
            cheapest, best, "the cheapest that does this kind of work about as well as the best one"
        )
    if beaten := [o for o in others if best.lead_over(o, _CLEAR_LEAD) > 0]:
        return _route(best, beaten[0], "the best at this kind of work")
    if all(o.cost is not None and best.cost is not None and best.cost < o.cost for o in others):
        return _route(
            best, others[0], "the cheapest for this kind of work, and no worse than the others"
        )
    return None


def _route(chosen: _Option, rival: _Option, why: str) -> Route:
    [(harness, _)] = Counter(session.harness for session in chosen.sessions).most_common(1)
    evidence = plural(len(chosen.sessions), "session")
    return Route(
        chosen.model, harness, f"{why}. Over its last {evidence}, {chosen}. By comparison, {rival}"
    )


def _options(cells: Cells) -> dict[str, list[_Option]]:
    options = defaultdict(list)
    if any(len(members) >= _LEAST_GRADES for members in cells.values()):
        for ((lane, model), members), grade, error in zip(
            cells.items(), *_pool(cells), strict=True
        ):
            if len(members) >= _LEAST_GRADES:
                costs = [
                    s.cost_usd for s in members if _has_whole_cost(s) and s.cost_usd is not None
                ]
                cost = fmean(costs) if 2 * len(costs) >= len(members) else None
                options[lane].append(_Option(model, grade, error, cost, members))
    return options


def _has_whole_cost(session: Session) -> bool:
    return session.cost_source != "partial"


def _pool(cells: Cells) -> tuple[list[float], list[float]]:
    """Each cell's expected grade (category + model + knack), and the knack's standard error.

    A cell with few grades borrows from its model's results in other categories, and no model gains
    from being given easy categories.
    """
    grades = [[session.grade or 0 for session in members] for members in cells.values()]
    means, counts = np.array(list(map(fmean, grades))), np.array(list(map(len, grades)))
    squares = sum(float(np.var(cell)) * len(cell) for cell in grades)
    noise = max(squares / (counts - 1).sum(), _LEAST_NOISE**2) / counts
    lanes, models = (np.array(names) for names in zip(*cells, strict=True))
    prior = (
        _LANE_SPREAD**2 * (lanes == lanes[:, None])
        + _MODEL_SPREAD**2 * (models == models[:, None])
        + _KNACK_SPREAD**2 * np.eye(len(cells))
    )
    pooled = means.mean() + prior @ np.linalg.solve(prior + np.diag(noise), means - means.mean())
    errors = (1 / noise + 1 / _KNACK_SPREAD**2) ** -0.5
    return pooled.clip(0, 1).tolist(), errors.tolist()
