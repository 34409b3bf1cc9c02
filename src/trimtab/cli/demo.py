"""`trimtab demo`."""

import os
import shlex
from datetime import UTC, datetime
from pathlib import Path

import click

from trimtab.cli.options import common_options, print_json
from trimtab.cli.running import refresh
from trimtab.cli.sample.fleet import BROKEN_GRADER, SETTINGS, is_free_for_demo, write_fleet
from trimtab.cli.summary import print_summary, run_document
from trimtab.core.text import plural
from trimtab.insights.change import published_changes
from trimtab.insights.problem import published_problems
from trimtab.report.dollars import dollars
from trimtab.request import Request
from trimtab.state import StateDir, read_document
from trimtab.steering.selector.briefing import brief


@click.command("demo")
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="Where to build it.  [default: the workspace if it is empty, else trimtab-demo/ in it]",
)
@click.option("--regression", is_flag=True, help="Then break the grader, and see it caught.")
@common_options
def command(
    workspace: Path, state: StateDir, as_json: bool, folder: Path | None, regression: bool
) -> None:
    """Make up some agent sessions in a new folder, grade them, and show the advice."""
    folder = folder or (workspace if is_free_for_demo(workspace) else workspace / "trimtab-demo")
    place = f"-w {shlex.quote(min(os.path.relpath(folder), str(folder), key=len))}"
    if state.root == StateDir.of(workspace).root:
        state = StateDir.of(folder)
    else:
        place += f" --state-dir {shlex.quote(str(state.root))}"
    now = datetime.now(UTC)
    write_fleet(folder, now)
    request = Request(folder, state, {})

    def run_and_show(heading: str) -> None:
        refresh(request)
        if not as_json:
            click.secho(f"\n{heading}\n", bold=True)
            print_summary(run_document(state, ran=True), state)

    run_and_show(
        "These sessions are made up. One edit to AGENTS.md helped, and the next led to busywork."
    )
    if not as_json:
        _print_findings(state)
    if regression:
        (folder / "trimtab.toml").write_text(f"{SETTINGS}\n{BROKEN_GRADER}")
        run_and_show("Now an edit to trimtab.toml drops monitoring from `restraint_categories`.")
    if as_json:
        return print_json({"workspace": folder, **run_document(state, ran=True)})
    click.secho("\nWhat the next session reads (`trimtab next`):\n", bold=True)
    click.echo(
        brief(read_document(state.recommendation), read_document(state.status), datetime.now(UTC))
    )
    others = (
        ("checks", "regrade", "report")
        if regression
        else ("report", "problems", "changes", "stats", "up")
    )
    click.secho("\nTry:", bold=True)
    return click.echo("\n".join(f"  trimtab {name} {place}" for name in others))


def _print_findings(state: StateDir) -> None:
    click.secho("\nWhat keeps going wrong (`trimtab problems`):\n", bold=True)
    for problem in published_problems(state):
        cost = dollars(problem.cost_usd or 0)
        click.echo(f"{problem.title} ({plural(problem.session_count, 'session')}, {cost})")
    click.secho("\nWhether each edit helped (`trimtab changes`):\n", bold=True)
    judged = [change for change in published_changes(state) if change.interval]
    for change in judged:
        click.echo(f"“{change.title}”: {change.verdict}. {change.observation}")
    if not judged:
        click.echo("This needs git, which is not installed.")
