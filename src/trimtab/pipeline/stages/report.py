"""`report`: the page for the operator."""

from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.report.render import write_report
from trimtab.storage.warehouse import Warehouse

NAME = "report"


def render_report(warehouse: Warehouse, run: Run) -> Facts:
    path = write_report(run.state, run.settings, run.now)
    return {"path": str(path), "kilobytes": path.stat().st_size // 1024}


STAGE = Stage(
    name=NAME,
    description="The fleet report: one self-contained page. A held run refreshes it too.",
    group="outputs",
    work=render_report,
    deps=("recommendation", "problems"),
    file=lambda state: state.report,
    kind="html",
)
