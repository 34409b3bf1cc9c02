"""The filters that `sessions`, `stats` and `search` share."""

from collections.abc import Callable, Sequence
from pathlib import Path

import click

from trimtab.runs.options import reading_clock
from trimtab.settings import load_settings
from trimtab.state import StateDir
from trimtab.storage.session_queries import LIST_FILTERS, SessionFilter


def filter_options(function: Callable[..., None]) -> Callable[..., None]:
    function = click.option("--since", metavar="TIME", help="A time, or a span such as 12h or 7d.")(
        function
    )
    function = click.option(
        "--min-tool-failures", type=click.IntRange(0), metavar="N", help="At least N failed calls."
    )(function)
    for name, choices in reversed(LIST_FILTERS.items()):
        allowed = ", ".join(choices)
        help_text = f"One or more of {allowed}." if allowed else "One or more, with commas between."
        function = click.option(
            f"--{name.replace('_', '-')}", multiple=True, metavar="A,B", help=help_text
        )(function)
    return function


def session_filter(
    workspace: Path,
    state: StateDir,
    min_tool_failures: int | None = None,
    since: str | None = None,
    **lists: Sequence[str],
) -> SessionFilter:
    settings = load_settings(workspace)
    return SessionFilter.of(settings, reading_clock(state), min_tool_failures, since, lists)
