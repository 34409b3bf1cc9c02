"""`pr_queue`: how much work waits for review."""

from datetime import timedelta
from typing import Protocol

from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.recommendation import PrQueue
from trimtab.storage.warehouse import Warehouse

NAME = "pr_queue"
PR_QUEUE_LIFETIME = timedelta(minutes=15)


class GitHub(Protocol):
    def pr_queue(self, run: Run) -> PrQueue: ...


def store_pr_queue(warehouse: Warehouse, run: Run, github: GitHub) -> Facts:
    queue = github.pr_queue(run)
    warehouse.put("pr_queue", PrQueue, queue)
    if run.settings.selector.repositories:
        run.refresh_by(run.now + PR_QUEUE_LIFETIME)
    return {name: value for name, value in queue if isinstance(value, int | str)}


STAGE = Stage(
    name=NAME,
    description="Whether the queue of open pull requests is green, yellow, red or unknown.",
    group="steering",
    work=store_pr_queue,
    documents=(NAME,),
    resources=("github",),
    kind="github",
)
