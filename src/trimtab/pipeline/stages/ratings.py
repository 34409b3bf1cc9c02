"""`ratings`: the sessions that the operator has rated."""

from trimtab.grading.ratings import WITHDRAWN, read_ratings
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.pipeline.targets import last_word_on_each
from trimtab.storage.schema import TEXT, Table
from trimtab.storage.warehouse import Warehouse

NAME = "ratings"


def match_ratings(warehouse: Warehouse, run: Run) -> Facts:
    ratings = read_ratings(run.state)
    rated = last_word_on_each(warehouse, run, "rating", ratings, WITHDRAWN) if ratings else {}
    warehouse.replace(NAME, [{"id": id, "rating": r} for id, r in rated.items() if r != WITHDRAWN])
    return {"rated": warehouse.count(NAME)}


STAGE = Stage(
    name=NAME,
    description="The operator's word on what a session was worth, from `trimtab rate`.",
    group="grading",
    work=match_ratings,
    deps=("sessions",),
    tables={NAME: Table({"id": TEXT, "rating": TEXT})},
)
