"""`raw_journals`: the journal files."""

from trimtab.pipeline import ingest
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.storage.schema import TEXT, Table
from trimtab.storage.warehouse import Warehouse

NAME = "raw_journals"


def list_journals(warehouse: Warehouse, run: Run) -> Facts:
    ingest.show_listing(warehouse, NAME, run.inventory.journals)
    with warehouse.transaction():
        warehouse.mirror(NAME, "listed", "file, stamp")
    return {"looked_in": ", ".join(run.inventory.sources.journals)}


STAGE = Stage(
    name=NAME,
    description="The files in the journal folders, each with a stamp that shows a change.",
    group="inputs",
    work=list_journals,
    tables={NAME: Table({"file": TEXT, "stamp": TEXT})},
)
