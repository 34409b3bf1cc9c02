"""`steering_weights`: what to avoid and to prefer."""

from trimtab.pipeline.queries import history, result_of
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.recommendation import Heartbeat, Lane
from trimtab.steering.lanes import lanes_in_use
from trimtab.steering.weights import Steering, steer
from trimtab.storage.schema import TEXT, Table
from trimtab.storage.warehouse import Warehouse

NAME = "steering_weights"


def weigh_lanes(warehouse: Warehouse, run: Run) -> Facts:
    rows = warehouse.rows("FROM category_means ORDER BY total_drag DESC, category")
    lanes = {row["category"]: Lane.model_validate(row) for row in rows}
    steering = steer(
        result_of(warehouse, "heartbeat", Heartbeat),
        lanes,
        run.settings.steering,
        standing=lanes_in_use(history(warehouse, run), run.settings),
        with_tasks=warehouse.column("SELECT DISTINCT category FROM tasks WHERE ready"),
    )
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


STAGE = Stage(
    name=NAME,
    description="In drift, the lanes to avoid and to prefer. Otherwise every weight is 1.",
    group="steering",
    work=weigh_lanes,
    deps=("category_means", "tasks"),
    tables={NAME: Table({"category": TEXT, "weight": "DOUBLE", "advice": TEXT})},
    documents=("steering",),
    settings=("steering", "categories", "selector.target_shares"),
    preview="FROM steering_weights ORDER BY weight, category",
)
