"""The interface through which commands use Dagster.

`__main__` supplies the implementation, so that `cli` need not import the pipeline.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn, Protocol

import click

from trimtab.request import Request

if TYPE_CHECKING:
    from trimtab.core.worker_pool import WorkerPool


class Launcher(Protocol):
    def run_job(self, request: Request, workers: "WorkerPool") -> None: ...

    def serve(self, request: Request, port: int) -> NoReturn: ...

    def work(self, concurrency: int | None) -> None: ...


def launcher() -> Launcher:
    """Return the launcher. This imports Dagster, which takes over a second."""
    load: Callable[[], Launcher] = click.get_current_context().obj
    return load()
