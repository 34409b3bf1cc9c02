"""Finds agents or jobs whose sessions keep failing."""

from collections import defaultdict
from collections.abc import Iterator

from trimtab.insights.recurring.evidence import History, SessionEvidence
from trimtab.insights.recurring.recurrence import Occurrence, Recurrence, recurs
from trimtab.steering.selector.friction import has_failed

LATEST = 10
_ACTION = "Run it once by hand to see why it fails, and pause it until that is fixed."


def find_failing_agents(history: History) -> Iterator[Recurrence]:
    by_agent: dict[str, list[SessionEvidence]] = defaultdict(list)
    for evidence in history.sessions:
        if evidence.session.agent:
            by_agent[evidence.session.agent].append(evidence)
    for agent, sessions in by_agent.items():
        latest = sessions[-LATEST:]
        occurrences = [
            Occurrence.in_session(each, each.failure_reason or each.session.title or agent)
            for each in filter(_came_to_nothing, sessions)
        ]
        if recurs(occurrences) and 2 * sum(map(_came_to_nothing, latest)) > len(latest):
            title = f"The agent or job “{agent}” keeps failing"
            yield Recurrence("failing_agent", title, occurrences, _ACTION, needs_owner=True)


def _came_to_nothing(evidence: SessionEvidence) -> bool:
    return has_failed(evidence.session) or evidence.session.kind in ("dead", "fruitless")
