"""A stage of the pipeline, declared once. Its asset, tables and versions all follow from this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Literal

from pydantic_core import to_json

from trimtab.core.versions import code_version, digest
from trimtab.pipeline.run import Facts, Run
from trimtab.state import StateDir
from trimtab.storage.schema import Table


@dataclass(frozen=True)
class Stage:
    name: str
    description: str
    group: Literal["inputs", "grading", "steering", "outputs"]
    work: Callable[..., Facts]
    """Takes the warehouse, the run, and each of `resources`."""
    deps: tuple[str, ...] = ()
    tables: Mapping[str, Table] = field(default_factory=dict)
    """Those that it fills. The one with the stage's name is the asset's."""
    documents: tuple[str, ...] = ()
    """The small results that it keeps in the warehouse as JSON."""
    file: Callable[[StateDir], Path] | None = None
    """What it publishes."""
    settings: tuple[str, ...] = ()
    """Dotted keys of the settings that its result depends on."""
    resources: tuple[str, ...] = ()
    """Keys of the Dagster resources that its work needs, besides the warehouse."""
    kind: str = "duckdb"
    preview: str | None = None
    """A query for a few rows to show in the UI."""

    @property
    def code_version(self) -> str:
        return code_version(self.work.__module__)

    def version(self, run: Run) -> str:
        """Changes with its code and with its settings."""
        values = [reduce(getattr, key.split("."), run.settings) for key in self.settings]
        return digest(self.code_version, str(run.workspace), to_json(values).decode())
