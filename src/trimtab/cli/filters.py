"""The filters that `sessions` and `stats` share."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import click

from trimtab.core.errors import UsageError
from trimtab.core.times import parse_time
from trimtab.settings import load_settings

_CHOICES = {
    "health_grade": ("a", "b", "c", "d", "f"),
    "outcome": ("completed", "abandoned", "errored", "unknown"),
}
_LISTS = ("category", "harness", "model", "project", *_CHOICES)
_AGO = re.compile(r"(\d{1,5}) ?([hdw])", re.IGNORECASE)
_HOURS = {"h": 1, "d": 24, "w": 168}


def filter_options(function: Callable[..., None]) -> Callable[..., None]:
    function = click.option("--since", metavar="TIME", help="A time, or a span such as 12h or 7d.")(
        function
    )
    function = click.option(
        "--min-tool-failures", type=click.IntRange(0), metavar="N", help="At least N failed calls."
    )(function)
    for name in reversed(_LISTS):
        allowed = ", ".join(_CHOICES.get(name, ()))
        help_text = f"One or more of {allowed}." if allowed else "One or more, with commas between."
        function = click.option(
            f"--{name.replace('_', '-')}", multiple=True, metavar="A,B", help=help_text
        )(function)
    return function


def where_clause(workspace: Path, filters: dict[str, Any]) -> tuple[str, list[object]]:
    settings = load_settings(workspace)
    conditions: dict[str, object] = {}
    for name in _LISTS:
        values = [item.strip().lower() for given in filters[name] for item in given.split(",")]
        if wrong := [value for value in values if value not in _CHOICES.get(name, values)]:
            choices = ", ".join(_CHOICES[name])
            raise UsageError(f"--{name.replace('_', '-')}: {wrong[0]!r} is not one of {choices}")
        if name == "category":
            values = [settings.categories.canonical(value) or value for value in values]
        elif name == "project":
            values = [Path(value).name or value for value in values]
        if values:
            conditions[f"list_contains(?, lower({name}))"] = values
    if filters["min_tool_failures"] is not None:
        conditions["tool_failures >= ?"] = filters["min_tool_failures"]
    if since := filters["since"]:
        if ago := _AGO.fullmatch(since):
            moment = datetime.now(UTC) - timedelta(hours=int(ago[1]) * _HOURS[ago[2].lower()])
        else:
            try:
                moment = parse_time(since, settings.inputs.zone)
            except ValueError as error:
                raise UsageError(f"--since: {error}") from error
        conditions["time >= ?"] = moment
    return " AND ".join(conditions) or "true", list(conditions.values())
