"""Runs one stage, and says which version of its result that left."""

from typing import NamedTuple

from trimtab.core.versions import digest
from trimtab.pipeline.provenance import record_lineage
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.storage.schema import HASH, TEXT
from trimtab.storage.warehouse import Warehouse


class Built(NamedTuple):
    facts: Facts
    data_version: str
    """Changes when the result does, and only then."""


def build(stage: Stage, warehouse: Warehouse, run: Run, *resources: object, afresh: bool) -> Built:
    """`afresh` recomputes all of this stage, and touches no other."""
    if afresh:
        discard(stage, warehouse)
    facts = stage.work(warehouse, run, *resources)
    record_lineage(warehouse, run, stage.name, stage.deps)
    run.finished_stages.add(stage.name)
    return Built(facts, _data_version(stage, warehouse, run))


def discard(stage: Stage, warehouse: Warehouse) -> None:
    with warehouse.transaction():
        warehouse.forget_build(stage.name)
        for name in stage.documents:
            warehouse.drop(name)
        for name, table in stage.tables.items():
            if not table.retained:
                warehouse.execute(f"DELETE FROM {name}")


def _data_version(stage: Stage, warehouse: Warehouse, run: Run) -> str:
    bodies = [warehouse.body(name) or "" for name in stage.documents]
    published = stage.file(run.state).read_text("utf-8") if stage.file else ""
    return digest(*(_table_digest(warehouse, name) for name in stage.tables), *bodies, published)


def _table_digest(warehouse: Warehouse, name: str) -> str:
    """Only Dagster's UI compares these, so DuckDB's quick but unstable `hash()` will do.

    Where rows carry a hash of their text, hashing the text again would only cost time.
    """
    columns = warehouse.tables[name].columns
    has_hash = HASH in columns.values()
    hashed = [f'"{c}"' for c, kind in columns.items() if not (has_hash and TEXT in kind)]
    return str(warehouse.value(f"SELECT sum(hash({', '.join(hashed)})) FROM {name}"))
