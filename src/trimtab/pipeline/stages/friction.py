"""`friction`: how often sessions come to nothing."""

from trimtab.pipeline.queries import sound_history
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.recommendation import Friction
from trimtab.steering.selector.friction import measure_friction
from trimtab.storage.warehouse import Warehouse

NAME = "friction"


def track_friction(warehouse: Warehouse, run: Run) -> Facts:
    friction = measure_friction(sound_history(warehouse, run), run.settings)
    warehouse.put("friction", Friction, friction)
    return {name: value for name, value in friction if isinstance(value, float)}


STAGE = Stage(
    name=NAME,
    description="Noop, blocked and failure rates, with idle scans kept apart.",
    group="steering",
    work=track_friction,
    deps=("alerts",),
    documents=(NAME,),
)
