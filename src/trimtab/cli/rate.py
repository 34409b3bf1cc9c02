"""`trimtab rate`: give a session your own grade. Ratings also adjust similar sessions' grades."""

from datetime import UTC, datetime
from pathlib import Path

import click

from trimtab.cli.corrections import read_one, report
from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import say
from trimtab.core.errors import Skipped, TrimtabError
from trimtab.core.text import one_line
from trimtab.grading.categories.corrections import Corrections
from trimtab.grading.ratings import RATINGS, WITHDRAWN, as_rating, read_ratings, write_ratings
from trimtab.settings import load_settings
from trimtab.state import StateDir

_LINES_SHOWN = 6
_FIELDS = ("id", "time", "title", "category", "grade", "grade_reasons", "journal_path")


@click.command()
@click.argument("target", metavar="[ID-OR-PATH]", required=False)
@click.argument("value", required=False)
@click.option(
    "--from",
    "table",
    metavar="CSV",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Read ratings from the columns `path` (or `id`) and `value`.",
)
@click.option(
    "--review",
    is_flag=True,
    help="Go through the sessions whose rating would improve the grades most.",
)
@click.option(
    "--limit", type=click.IntRange(1), default=10, show_default=True, help="Sessions to review."
)
@common_options
def command(
    target: str | None,
    value: str | None,
    table: Path | None,
    review: bool,
    limit: int,
    workspace: Path,
    state: StateDir,
    as_json: bool,
) -> None:
    """Rate a session high, medium, restraint, churn or failed. `none` withdraws a rating."""
    ways = (target is not None) + (table is not None) + review
    if ways != 1 or (target is None) != (value is None):
        raise click.UsageError("Give an ID-OR-PATH and a VALUE, or --from CSV, or --review.")
    if review:
        return _review(workspace, state, limit, as_json)
    corrections = Corrections(workspace, state, load_settings(workspace))
    skipped: list[Skipped] = []
    if table:
        ratings, skipped = corrections.from_csv(table, "value", as_rating)
    else:
        ratings = read_one(corrections, workspace, target or "", value or "", as_rating)
    write_ratings(state, ratings, datetime.now(UTC))
    report("rated", _described, ratings, skipped, as_json)
    if skipped and not ratings:
        raise TrimtabError(f"No row of {table} could be used.")
    return None


def _described(target: str, value: str) -> str:
    return f"Withdrew the rating of {target}" if value == WITHDRAWN else f"Rated {target} {value}"


def _review(workspace: Path, state: StateDir, limit: int, as_json: bool) -> None:
    from trimtab.grading.worth_rating import worth_rating  # Slow to import.

    rated = {target for target, value in read_ratings(state).items() if value != WITHDRAWN}
    questions = worth_rating(workspace, state, rated, limit)
    if as_json:
        return print_json([{name: getattr(s, name) for name in _FIELDS} for s, _ in questions])
    if not questions:
        return say("No session is left to review.")
    say(f"Answer {', '.join(RATINGS)}, or its first letter. Enter skips, and q stops.")
    ratings = {}
    # Trimtab's own grade is not shown, or the ratings would lean towards it.
    for number, (session, text) in enumerate(questions, 1):
        say()
        say(f"{number}/{len(questions)}  {session.title}", "bold")
        place = session.journal_path or session.transcript_path or session.id
        for line in (f"{place}, {session.time:%Y-%m-%d %H:%M}", *text.splitlines()[:_LINES_SHOWN]):
            say(f"  {one_line(line, 200)}")
        if (answer := _ask()) is None:
            break
        if answer:
            ratings[session.id] = answer
            write_ratings(state, {session.id: answer}, datetime.now(UTC), asked=True)
    return report("rated", _described, ratings, [], as_json=False)


def _ask() -> str | None:
    """Prompt for a rating. Returns "" to skip the session, or None to stop."""
    while True:
        try:
            answer = click.prompt("  Worth", default="", show_default=False).strip().lower()
        except click.Abort:
            return None
        if answer in ("q", "quit"):
            return None
        if answer in ("", "s", "skip"):
            return ""
        if rating := next((name for name in RATINGS if name.startswith(answer)), None):
            return rating
        say(f"  Answer {', '.join(RATINGS)}, or q.", "yellow")
