"""Which code and settings each stored result was built with."""

from collections.abc import Iterable

from trimtab.pipeline.run import Run
from trimtab.storage.warehouse import Warehouse

Lineage = dict[str, str]
"""The version of every stage that went into a result."""


def record_lineage(warehouse: Warehouse, run: Run, stage: str, upstream: Iterable[str]) -> None:
    lineage = {stage: run.versions[stage]}
    for name in upstream:
        for ancestor, version in _lineage_of(warehouse, name).items():
            # Two versions of one ancestor cannot both be the live one.
            lineage[ancestor] = version if lineage.get(ancestor, version) == version else "mixed"
    warehouse.put(f"lineage:{stage}", Lineage, lineage)


def outdated_stages(warehouse: Warehouse, run: Run, upstream: Iterable[str]) -> list[str]:
    """Stages whose part in these results is missing, or came from other code or settings."""
    built = {item for name in upstream for item in _lineage_of(warehouse, name).items()}
    outdated = {stage for stage, version in built if version != run.versions.get(stage)}
    return [stage for stage in run.versions if stage in outdated]


def _lineage_of(warehouse: Warehouse, stage: str) -> Lineage:
    return warehouse.get(f"lineage:{stage}", Lineage) or {stage: "never built"}
