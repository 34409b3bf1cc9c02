"""`diversity`: the mix of recent work."""

from trimtab.pipeline.queries import sound_history
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.recommendation import Diversity
from trimtab.steering.diversity import measure_diversity
from trimtab.steering.lanes import lanes_in_use
from trimtab.storage.warehouse import Warehouse

NAME = "diversity"


def track_diversity(warehouse: Warehouse, run: Run) -> Facts:
    sessions = sound_history(warehouse, run)
    lanes = lanes_in_use(sessions, run.settings)
    diversity = measure_diversity(sessions, lanes, run.settings.steering)
    warehouse.put("diversity", Diversity, diversity)
    return {
        "overrepresented": ", ".join(diversity.overrepresented),
        "missing": ", ".join(diversity.missing),
    }


STAGE = Stage(
    name=NAME,
    description="Categories that the last few sessions overused, repeated or left out.",
    group="steering",
    work=track_diversity,
    deps=("alerts",),
    documents=(NAME,),
    settings=("steering", "categories"),
)
