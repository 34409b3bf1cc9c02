"""Makes the recommendation from the warehouse's tables, and publishes it."""

import shlex

from trimtab.alerts.notices import current_notices
from trimtab.alerts.results import input_alerts, skipped_records_alerts
from trimtab.grading.tables.queries import steering_sessions
from trimtab.inputs.workspace import Workspace
from trimtab.insights.blocked_work import blocker_alert
from trimtab.insights.change import Change
from trimtab.insights.experiments import name_what_changed
from trimtab.recommendation import Alert, Blocker, Diversity, Friction, PrQueue, Recommendation
from trimtab.request import Request
from trimtab.runs.coverage import measure_coverage
from trimtab.state import StateDir
from trimtab.steering.selector.advice_log import log_advice, read_advice
from trimtab.steering.selector.recommend import recommend
from trimtab.steering.selector.waiting import DAY
from trimtab.steering.tables import stored_steering, trusted_sessions
from trimtab.steering.tasks import stored_tasks
from trimtab.storage.files import write_atomically
from trimtab.storage.session_queries import active_since
from trimtab.storage.warehouse import Warehouse


def make_recommendation(warehouse: Warehouse, workspace: Workspace) -> Recommendation:
    return recommend(
        sessions=trusted_sessions(warehouse, workspace.settings),
        steering=stored_steering(warehouse),
        diversity=warehouse.load_one("diversity", Diversity),
        friction=warehouse.load_one("friction", Friction),
        tasks=stored_tasks(warehouse),
        pr_queue=warehouse.load_one("pr_queue", PrQueue),
        alerts=_all_alerts(warehouse, workspace),
        coverage=measure_coverage(warehouse, workspace.now),
        advice_log=read_advice(workspace.state),
        settings=workspace.settings,
        now=workspace.now,
        spenders=active_since(warehouse.connection, "grades", workspace.now - DAY),
        root=workspace.root,
    )


def publish(state: StateDir, recommendation: Recommendation) -> None:
    write_atomically(state.recommendation, recommendation.model_dump_json(indent=2) + "\n")
    log_advice(state, recommendation)


def _all_alerts(warehouse: Warehouse, workspace: Workspace) -> list[Alert]:
    alerts = [
        *input_alerts(warehouse),
        *warehouse.load("alerts", Alert),
        *warehouse.load("task_alerts", Alert),
        *map(blocker_alert, warehouse.load("blockers", Blocker)),
        *skipped_records_alerts(warehouse),
        *current_notices(warehouse, workspace.now),
    ]
    changes = warehouse.load("changes", Change)
    sessions = steering_sessions(warehouse, workspace.settings)
    named = (name_what_changed(alert, changes, sessions) for alert in alerts)
    return [_with_whole_commands(alert, workspace.request) for alert in named]


def _with_whole_commands(alert: Alert, request: Request) -> Alert:
    action = alert.action
    if alert.session_ids:
        action = action.replace("explain ID`", f"explain {shlex.quote(alert.session_ids[-1])}`")
    whole = request.expand_commands
    return alert.model_copy(update={"message": whole(alert.message), "action": whole(action)})
