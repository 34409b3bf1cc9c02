"""What the commands that start a run have in common."""

import gc
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Any

import click

from trimtab.cli.launcher import launcher
from trimtab.core.errors import UsageError
from trimtab.last_run import Check, Request, check_for_work, hand_over_inventory
from trimtab.state import StateDir, read_document


def input_options(function: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option(
            "--journals",
            multiple=True,
            metavar="DIR",
            help="Markdown journals.  [default: journal/]",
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
            "--tasks", multiple=True, metavar="DIR", help="gptodo tasks.  [default: tasks/]"
        ),
        click.option("--discover", is_flag=True, help="Also read the harnesses' own folders."),
        click.option(
            "--project", metavar="DIR", help="Discover only this project, by folder or name."
        ),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def build_request(
    workspace: Path, state: StateDir, as_of: str | None = None, **given: Any
) -> Request:
    inputs = {name: value for name, value in given.items() if value}
    for name in ("journals", "records", "transcripts", "tasks"):
        if name in inputs:
            inputs[name] = [_locate(path, name, workspace, state) for path in inputs[name]]
    if project := inputs.get("project"):
        inputs["discover"] = True
        inputs["project"] = os.path.realpath(project) if os.path.isdir(project) else project
    return Request(workspace, state, inputs, _clock(as_of, workspace) if as_of else None)


def refresh(request: Request) -> bool:
    """Run the pipeline unless nothing has changed, and say whether it ran."""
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

            from trimtab.pipeline.gate.own_cases import read_own_cases

            read_own_cases(request.workspace / run.settings.grading.reference_cases)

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


def _locate(path: str, option: str, workspace: Path, state: StateDir) -> str:
    """A relative path is looked for here, then in the workspace."""
    places = [os.path.realpath(base / os.path.expanduser(path)) for base in (Path(), workspace)]
    # A folder of transcripts that has since been cleared away still has its sessions.
    earlier = (read_document(state.status) or {}).get("looked_in", [])
    for place in places:
        if os.path.exists(place) or place in earlier:
            return place
    raise UsageError(f"--{option}: {path} does not exist")


def _clock(as_of: str, workspace: Path) -> str:
    from trimtab.core.times import parse_time

    zone: tzinfo = UTC
    if (workspace / "trimtab.toml").exists() and not as_of.endswith(("Z", "+00:00")):
        from trimtab.settings import load_settings  # Slow, so only where it can matter.

        zone = load_settings(workspace).inputs.zone
    try:
        return parse_time(as_of, zone).isoformat()
    except ValueError as error:
        raise UsageError(f"--as-of: {error}") from error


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
