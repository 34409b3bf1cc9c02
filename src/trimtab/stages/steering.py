"""The stages between the grades and the recommendation."""

from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

from trimtab.alerts.acceptance import read_acceptances
from trimtab.alerts.watch import watch
from trimtab.classification.classifier import Classifier
from trimtab.errors import TrimtabError
from trimtab.recommendation import Alert, Diversity, Friction, Heartbeat, Lane, PrQueue
from trimtab.selector.friction import measure_friction
from trimtab.selector.tasks import read_tasks
from trimtab.session import Session
from trimtab.stages.ingest import record_skipped
from trimtab.stages.learning import stored_model
from trimtab.stages.run import Facts, Run
from trimtab.steering.diversity import measure_diversity
from trimtab.steering.heartbeat import measure_heartbeat, too_few_are_sound
from trimtab.steering.lanes import lanes_in_use, measure_lanes
from trimtab.steering.weights import Steering, steer
from trimtab.warehouse.snapshot import select_sessions
from trimtab.warehouse.store import Warehouse

T = TypeVar("T")

PR_QUEUE_LIFETIME = timedelta(minutes=15)


def history(warehouse: Warehouse, run: Run) -> list[Session]:
    """The newest sessions that steer, oldest first. Read once in a run."""
    if run.history is None:
        newest = "grades WHERE not_steering IS NULL ORDER BY time DESC, id DESC LIMIT ?"
        found = select_sessions(warehouse.connection, newest, run.settings.steering.history)
        run.history = found[::-1]
    return run.history


def sound_history(warehouse: Warehouse, run: Run) -> list[Session]:
    """The same, less the sessions that alerts have set aside."""
    suspect = set(result_of(warehouse, "set_aside", list[str]))
    return [session for session in history(warehouse, run) if session.id not in suspect]


def result_of(warehouse: Warehouse, name: str, shape: type[T]) -> T:
    if (result := warehouse.get(name, shape)) is None:
        raise TrimtabError(f"The warehouse has no `{name}` yet. Materialise the assets upstream.")
    return result


def raise_alerts(warehouse: Warehouse, run: Run) -> Facts:
    findings = watch(history(warehouse, run), run.settings, run.now, read_acceptances(run.state))
    with warehouse.transaction():
        warehouse.put("alerts", list[Alert], findings.alerts)
        warehouse.put("set_aside", list[str], sorted(findings.set_aside))
    return {"alerts": len(findings.alerts), "sessions_set_aside": len(findings.set_aside)}


def measure_means(warehouse: Warehouse, run: Run) -> Facts:
    sessions, settings = sound_history(warehouse, run), run.settings.steering
    heartbeat = measure_heartbeat(sessions, settings, run.now)
    if too_few_are_sound(history(warehouse, run), sessions, settings):
        heartbeat = heartbeat.model_copy(update={"status": "insufficient_data"})
    lanes = measure_lanes(sessions, settings)
    rows = [{"category": name, **lane.model_dump()} for name, lane in lanes.items()]
    warehouse.replace("category_means", rows)
    warehouse.put("heartbeat", Heartbeat, heartbeat)
    return {"heartbeat": heartbeat.mean, "w7": heartbeat.w7, "status": heartbeat.status}


def weigh_lanes(warehouse: Warehouse, run: Run) -> Facts:
    rows = warehouse.rows("FROM category_means ORDER BY total_drag DESC, category")
    lanes = {row["category"]: Lane.model_validate(row) for row in rows}
    steering = steer(result_of(warehouse, "heartbeat", Heartbeat), lanes, run.settings.steering)
    advice = dict.fromkeys(steering.avoid, "avoid") | dict.fromkeys(steering.prefer, "prefer")
    warehouse.replace(
        "steering_weights",
        [
            {"category": name, "weight": lane.weight, "advice": advice.get(name)}
            for name, lane in steering.lanes.items()
        ],
    )
    warehouse.put("steering", Steering, steering)
    return {"avoid": ", ".join(steering.avoid), "prefer": ", ".join(steering.prefer)}


def track_diversity(warehouse: Warehouse, run: Run) -> Facts:
    sessions = sound_history(warehouse, run)
    lanes = lanes_in_use(sessions, run.settings)
    diversity = measure_diversity(sessions, lanes, run.settings.steering)
    warehouse.put("diversity", Diversity, diversity)
    return {
        "overrepresented": ", ".join(diversity.overrepresented),
        "missing": ", ".join(diversity.missing),
    }


def track_friction(warehouse: Warehouse, run: Run) -> Facts:
    friction = measure_friction(sound_history(warehouse, run), run.settings)
    warehouse.put("friction", Friction, friction)
    return {name: value for name, value in friction if isinstance(value, float)}


def load_tasks(warehouse: Warehouse, run: Run) -> Facts:
    classifier = Classifier(run.settings, stored_model(warehouse))
    tasks, skipped = read_tasks(
        [Path(folder) for folder in run.survey.sources.tasks],
        run.now,
        run.settings.inputs.zone,
        lambda document: classifier.classify(document).category,
        run.settings,
    )
    for task in tasks:
        run.refresh_by(task.wait_until)
    warehouse.replace("tasks", tasks)
    with warehouse.transaction():
        warehouse.execute("DELETE FROM skipped WHERE stage = 'tasks'")
        record_skipped(warehouse, "tasks", [(None, item) for item in skipped])
    return {"ready": sum(task.ready for task in tasks), "skipped": len(skipped)}


def store_pr_queue(warehouse: Warehouse, run: Run, check: Callable[[Run], PrQueue]) -> Facts:
    queue = check(run)
    warehouse.put("pr_queue", PrQueue, queue)
    if run.settings.selector.repositories:
        run.refresh_by(run.now + PR_QUEUE_LIFETIME)
    return {name: value for name, value in queue if isinstance(value, int | str)}
