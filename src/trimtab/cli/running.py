"""What the commands that start a run have in common."""

import gc
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

import click

from trimtab.cli.launcher import launcher
from trimtab.cloned_state import open_state
from trimtab.last_run import Check, Request, check_for_work, hand_over_inventory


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
            "--transcripts", multiple=True, metavar="DIR", help="Transcripts of any harness."
        ),
        click.option(
            "--tasks",
            multiple=True,
            metavar="DIR",
            help="A task folder or story list.  [default: those found]",
        ),
        click.option("--discover", is_flag=True, help="Also read the harnesses' own folders."),
        click.option(
            "--project", metavar="DIR", help="Discover only this project, by folder or name."
        ),
        click.option(
            "--forget-options", is_flag=True, help="Drop those of these options that runs remember."
        ),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def refresh(request: Request) -> bool:
    """Run the pipeline unless nothing has changed, and say whether it ran."""
    open_state(request.state)
    check = Check("forced") if request.force else check_for_work(request, datetime.now(UTC))
    if check.reason is None:
        return False
    from trimtab.pipeline.gate.bad_settings import reporting_bad_settings

    with _progress(), ExitStack() as stack:
        with _without_garbage_collection(), reporting_bad_settings(request):
            from trimtab.pipeline.head_start import starting_early
            from trimtab.pipeline.run import Run

            # Wrong settings are reported at once, before Dagster is even loaded.
            run = Run.begin(request, check.inventory)
            hand_over_inventory(request, run.inventory)
            stack.enter_context(starting_early(run))
            dagster = launcher()
        dagster.run_job(request)
    return True


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Imports make a million objects that live to the end. Looking at them wastes a second."""
    from trimtab.pipeline.pool import OBJECTS_BETWEEN_COLLECTIONS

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
