"""Reads an append-only file as models. It is apart from `state`, which must not import pydantic."""

from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from trimtab.state import read_log

Model = TypeVar("Model", bound=BaseModel)


def read_log_as(model: type[Model], path: Path) -> list[Model]:
    """Oldest first. A damaged row costs only itself, not the run."""
    rows = []
    for row in read_log(path):
        with suppress(ValidationError):
            rows.append(model.model_validate(row))
    return rows
