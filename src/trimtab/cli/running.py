"""What the commands that start a run have in common."""

import gc
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime

import click

from trimtab.cli.launcher import launcher
from trimtab.last_run import reason_to_run
from trimtab.request import Request
from trimtab.runs.cloned_state import open_state


def input_options(function: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option(
            "--journals",
            multiple=True,
            metavar="DIR",
            help="A folder, file or pattern of journals.  [default: those found]",
        ),
        click.option(
            "--records",
            multiple=True,
            metavar="FILE",
            help="Session records.  [default: state/sessions/session-records.jsonl]",
        ),
        click.option(
            "--transcripts",
            multiple=True,
            metavar="DIR",
            help="A folder or file of transcripts, from any supported agent program.",
        ),
        click.option(
            "--tasks",
            multiple=True,
            metavar="PATH",
            help="A file or folder of tasks.  [default: those found]",
        ),
        click.option(
            "--discover",
            is_flag=True,
            help="Also read the logs that agent programs keep in your home folder.",
        ),
        click.option(
            "--project", metavar="DIR", help="Discover only this project, by folder or name."
        ),
        click.option(
            "--forget-options",
            is_flag=True,
            help="Forget the input options above, which later runs otherwise reuse.",
        ),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def refresh(request: Request) -> bool:
    """Run the pipeline unless nothing has changed. Returns whether it ran."""
    open_state(request.state)
    if not (request.force or request.review or reason_to_run(request, datetime.now(UTC))):
        return False
    with _progress(), ExitStack() as stack:
        with _without_garbage_collection():
            from trimtab.core.worker_pool import WorkerPool
            from trimtab.inputs.loading.parsers import start_first_read
            from trimtab.inputs.permissions import trusted_settings
            from trimtab.inputs.workspace import Workspace
            from trimtab.runs.bad_settings import reporting_bad_settings

            workers = stack.enter_context(closing(WorkerPool()))
            with reporting_bad_settings(request):  # Report bad settings before loading Dagster.
                trusted_settings(request)
                if request.force or not request.state.warehouse.exists():
                    start_first_read(Workspace.load(request), workers)
            dagster = launcher()
        dagster.run_job(request, workers)
    return True


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Turn off garbage collection during imports, and exempt what they created from later ones.

    Imports create a million objects that live until exit, and scanning them wastes a second.
    """
    from trimtab.core.worker_pool import OBJECTS_BETWEEN_COLLECTIONS

    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        gc.enable()


@contextmanager
def _progress() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from trimtab.cli.terminal import console

    with console(stderr=True).status("starting") as spinner:

        class ShowInSpinner(logging.Handler):
            def emit(self, record: logging.LogRecord) -> None:
                spinner.update(record.getMessage())

        logger = logging.getLogger("trimtab.progress")
        logger.setLevel(logging.INFO)
        logger.handlers, logger.propagate = [ShowInSpinner()], False
        yield
