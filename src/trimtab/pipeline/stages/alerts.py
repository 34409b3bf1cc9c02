"""`alerts`: what the warning checks find."""

from trimtab.alerts.acceptance import read_acceptances
from trimtab.alerts.watch import watch
from trimtab.pipeline.judge_queue import judge_first
from trimtab.pipeline.queries import history
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.recommendation import Alert
from trimtab.storage.warehouse import Warehouse

NAME = "alerts"


def raise_alerts(warehouse: Warehouse, run: Run) -> Facts:
    findings = watch(history(warehouse, run), run.settings, run.now, read_acceptances(run.state))
    with warehouse.transaction():
        warehouse.put("alerts", list[Alert], findings.alerts)
        warehouse.put("set_aside", list[str], sorted(findings.set_aside))
        warehouse.put("disputed", list[str], sorted(findings.disputed))
        warehouse.put("applied_checks", list[str], sorted(findings.applied))
    judge_first(warehouse, run, findings.to_judge)
    return {"alerts": len(findings.alerts), "sessions_set_aside": len(findings.set_aside)}


STAGE = Stage(
    name=NAME,
    description=("What looks wrong in the data. Grades from a faulty instrument do not steer."),
    group="steering",
    work=raise_alerts,
    deps=("grades",),
    documents=("alerts", "set_aside", "disputed", "applied_checks"),
    settings=("alerts",),
)
