"""Reads an append-only log as pydantic models. Separate from `state`, which avoids pydantic."""

from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from trimtab.state import read_log

Model = TypeVar("Model", bound=BaseModel)


def read_log_as(model: type[Model], path: Path) -> list[Model]:
    """The log's rows, oldest first. Invalid rows are skipped."""
    rows = []
    for row in read_log(path):
        with suppress(ValidationError):
            rows.append(model.model_validate(row))
    return rows
