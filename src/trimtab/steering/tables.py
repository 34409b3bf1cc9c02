"""Reads and writes the warehouse's tables of averages and weights by category ("lane")."""

from trimtab.alerts.results import set_aside
from trimtab.core.session import Session
from trimtab.grading.tables.queries import steering_sessions
from trimtab.recommendation import Blocker, Heartbeat, Lane
from trimtab.settings import Settings
from trimtab.steering.heartbeat import withhold
from trimtab.steering.weights import Steering
from trimtab.storage.warehouse import Warehouse


def trusted_sessions(warehouse: Warehouse, settings: Settings) -> list[Session]:
    """The sessions that count towards the advice, without the grades that alerts have set aside."""
    return withhold(steering_sessions(warehouse, settings), set(set_aside(warehouse)))


def stored_lanes(warehouse: Warehouse, source: str = "category_means") -> dict[str, Lane]:
    rows = warehouse.rows(f"FROM {source} ORDER BY total_drag DESC, category")
    return {row["category"]: Lane.model_validate(row) for row in rows}


def store_weights(warehouse: Warehouse, steering: Steering) -> None:
    advice = dict.fromkeys(steering.avoid, "avoid") | dict.fromkeys(steering.prefer, "prefer")
    rows = (
        {"category": name, "weight": steering.lanes[name].weight, "advice": advice.get(name)}
        for name in dict.fromkeys([*advice, *steering.lanes])
    )
    warehouse.store("steering_weights", rows)
    warehouse.store("blockers", steering.blockers)


def stored_steering(warehouse: Warehouse) -> Steering:
    advised = "SELECT category FROM steering_weights WHERE advice = ? ORDER BY position"
    return Steering(
        warehouse.load_one("heartbeat", Heartbeat),
        stored_lanes(warehouse, "category_means JOIN steering_weights USING (category)"),
        avoid=warehouse.column(advised, "avoid"),
        prefer=warehouse.column(advised, "prefer"),
        blockers=warehouse.load("blockers", Blocker),
    )
