"""A step's failure, told to the next session as well as to Dagster."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from trimtab.pipeline.gate.publish import HeldError, record_failure
from trimtab.resources.warehouse import WarehouseResource
from trimtab.storage.opening import is_damage, mark_damaged

HELD = "held"
"""In a failure's metadata: the gate stopped the run, and nothing broke."""

progress = logging.getLogger("trimtab.progress")


@contextmanager
def recorded(warehouse: WarehouseResource, stage: str) -> Iterator[None]:
    """Whatever goes wrong inside is written to `status.json`, for the next session to see."""
    progress.info(stage)
    try:
        yield
    except HeldError as error:
        raise dg.Failure(str(error), metadata={HELD: True}) from None
    except Exception as error:
        if is_damage(error):
            mark_damaged(warehouse.run.state.warehouse)
        record_failure(warehouse.run, stage, error)
        raise
