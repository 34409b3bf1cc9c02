"""`category_means`: the heartbeat and the lanes."""

from trimtab.pipeline.queries import history, result_of, sound_history
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.recommendation import Heartbeat
from trimtab.steering.heartbeat import checked_heartbeat
from trimtab.steering.lanes import measure_lanes
from trimtab.storage.schema import TEXT, Table
from trimtab.storage.warehouse import Warehouse

NAME = "category_means"


def measure_means(warehouse: Warehouse, run: Run) -> Facts:
    sessions, settings = sound_history(warehouse, run), run.settings.steering
    set_aside = set(result_of(warehouse, "set_aside", list[str]))
    disputed = set(result_of(warehouse, "disputed", list[str]))
    heartbeat = checked_heartbeat(history(warehouse, run), set_aside, disputed, settings, run.now)
    lanes = measure_lanes(sessions, settings)
    rows = [{"category": name, **lane.model_dump()} for name, lane in lanes.items()]
    warehouse.replace("category_means", rows)
    warehouse.put("heartbeat", Heartbeat, heartbeat)
    return {"heartbeat": heartbeat.mean, "w7": heartbeat.w7, "status": heartbeat.status}


STAGE = Stage(
    name=NAME,
    description="The heartbeat, and each lane's rolling mean, trend, state and total drag.",
    group="steering",
    work=measure_means,
    deps=("grades", "alerts"),
    tables={
        NAME: Table(
            {
                "category": TEXT,
                "n": "BIGINT",
                "mean": "DOUBLE",
                "w7": "DOUBLE",
                "state": TEXT,
                "recovering": "BOOLEAN",
                "total_drag": "DOUBLE",
                "low": "BIGINT",
                "standard_error": "DOUBLE",
                "idle": "BIGINT",
                "idle_rate": "DOUBLE",
            }
        )
    },
    documents=("heartbeat",),
    settings=("steering",),
    preview="""
        SELECT category, n, mean, w7, state, recovering, total_drag
        FROM category_means ORDER BY total_drag DESC""",
)
