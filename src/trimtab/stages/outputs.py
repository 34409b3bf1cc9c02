"""`recommendation` and `report`."""

from trimtab.publishing.publish import publish
from trimtab.report.render import write_report
from trimtab.stages.run import Facts, Run
from trimtab.warehouse.store import Warehouse


def publish_recommendation(warehouse: Warehouse, run: Run) -> Facts:
    published = publish(warehouse, run)
    return {
        "heartbeat": published.heartbeat.mean,
        "status": published.heartbeat.status,
        "picks": ", ".join(pick.task or pick.category for pick in published.picks[:3]),
        "avoid": ", ".join(published.avoid),
        "prefer": ", ".join(published.prefer),
        "alerts": len(published.alerts),
        "path": str(run.state.recommendation),
    }


def render_report(warehouse: Warehouse, run: Run) -> Facts:
    path = write_report(run.state, run.settings, run.now)
    return {"path": str(path), "kilobytes": path.stat().st_size // 1024}
