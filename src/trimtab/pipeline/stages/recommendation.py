"""`recommendation`: the published advice."""

from trimtab.pipeline.gate.publish import publish
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.storage.schema import HASH, TEXT, TIME, Table
from trimtab.storage.warehouse import Warehouse

NAME = "recommendation"


def publish_recommendation(warehouse: Warehouse, run: Run) -> Facts:
    published = publish(warehouse, run, STAGE.deps)
    return {
        "heartbeat": published.heartbeat.mean,
        "status": "idle" if published.heartbeat.idle else published.heartbeat.status,
        "picks": ", ".join(pick.task or pick.category for pick in published.picks[:3]),
        "avoid": ", ".join(published.avoid),
        "prefer": ", ".join(published.prefer),
        "alerts": len(published.alerts),
        "path": str(run.state.recommendation),
    }


STAGE = Stage(
    name=NAME,
    description="`recommendation.json`. It is replaced only if every blocking check passes.",
    group="outputs",
    work=publish_recommendation,
    deps=("steering_weights", "diversity", "friction", "tasks", "pr_queue", "problems", "changes"),
    tables={
        "accepted_grades": Table(
            {"id": TEXT, "grade": "DOUBLE", "source": HASH, "grader": TEXT}, retained=True
        ),
        "published_sessions": Table(
            {
                "id": TEXT,
                "time": TIME,
                "source": HASH,
                "journal_key": TEXT,
                "transcript_id": TEXT,
                "git": TEXT,
            },
            retained=True,
        ),
    },
    file=lambda state: state.recommendation,
    kind="json",
)
