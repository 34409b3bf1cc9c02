"""`trimtab label`: correct a session's category. Labels also train the category classifier."""

from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import click

from trimtab.cli.corrections import read_one, report
from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import say
from trimtab.core.errors import InputError, Skipped, TrimtabError
from trimtab.core.session import Session
from trimtab.core.taxonomy import LANES, NOOP, UNKNOWN
from trimtab.core.text import printable
from trimtab.grading.categories.corrections import Corrections
from trimtab.grading.categories.labels import read_labels, write_labels
from trimtab.settings import load_settings
from trimtab.state import StateDir


@click.command()
@click.argument("target", metavar="[ID-OR-PATH]", required=False)
@click.argument("category", required=False)
@click.option(
    "--from",
    "table",
    metavar="CSV",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Read labels from the columns `path` (or `id`) and `category`.",
)
@click.option("--review", is_flag=True, help="Walk through the least certain sessions.")
@click.option(
    "--limit", type=click.IntRange(1), default=20, show_default=True, help="Sessions to review."
)
@click.option("--new", "allow_new", is_flag=True, help="Accept a category that looks misspelt.")
@common_options
def command(
    target: str | None,
    category: str | None,
    table: Path | None,
    review: bool,
    limit: int,
    allow_new: bool,
    workspace: Path,
    state: StateDir,
    as_json: bool,
) -> None:
    """Correct a session's category. The label `unknown` withdraws an earlier one."""
    if (target is not None) + (table is not None) + review != 1 or (target is None) != (
        category is None
    ):
        raise click.UsageError("Give an ID-OR-PATH and a CATEGORY, or --from CSV, or --review.")
    corrections = Corrections(workspace, state, load_settings(workspace))
    skipped: list[Skipped] = []
    read = partial(corrections.category, allow_new=allow_new)
    if table:
        labels, skipped = corrections.from_csv(table, "category", read)
    elif target is not None and category is not None:
        labels = read_one(corrections, workspace, target, category, read)
    elif as_json:
        return print_json([_as_item(session) for session in _least_certain(state, limit)])
    else:
        labels = _review(_least_certain(state, limit), corrections, state, allow_new)
    write_labels(state, labels, datetime.now(UTC))
    report("labelled", "Labelled {} as {}".format, labels, skipped, as_json)
    if skipped and not labels:
        raise TrimtabError(f"No row of {table} could be used.")
    return None


def _least_certain(state: StateDir, limit: int) -> list[Session]:
    from trimtab.storage.session_queries import least_certain  # Slow to import.

    labelled = [target for target, name in read_labels(state).items() if name != UNKNOWN]
    return least_certain(state.snapshot, labelled, limit)


def _as_item(session: Session) -> dict[str, object]:
    fields = ("id", "time", "title", "category", "secondary", "confidence", "category_reasons")
    return {name: getattr(session, name) for name in fields}


def _review(
    sessions: list[Session], corrections: Corrections, state: StateDir, allow_new: bool
) -> dict[str, str]:
    if not sessions:
        say("No session is left to review.")
        return {}
    say(f"Categories: {', '.join((*LANES, NOOP))}, or one of your own.")
    say("Enter confirms the guess, s skips and q stops.")
    labels: dict[str, str] = {}
    for number, session in enumerate(sessions, 1):
        say()
        say(f"{number}/{len(sessions)}  {session.title}", "bold")
        place = session.journal_path or session.transcript_path or session.id
        for line in (f"{place}, {session.time:%Y-%m-%d %H:%M}", *session.category_reasons):
            say(f"  {line}")
        answer = _ask(session, corrections, allow_new)
        if answer is None:
            break
        if answer != UNKNOWN:
            labels[session.id] = answer
            # Save each answer at once, so that nothing is lost if the terminal closes.
            write_labels(state, {session.id: answer}, datetime.now(UTC))
    return labels


def _ask(session: Session, corrections: Corrections, allow_new: bool) -> str | None:
    """Prompt for a category. Returns `unknown` to skip the session, or None to stop."""
    while True:
        try:
            answer = click.prompt("  Category", default=printable(session.category)).strip()
        except click.Abort:
            return None
        if answer.lower() in ("q", "quit"):
            return None
        if answer.lower() in ("s", "skip"):
            return UNKNOWN
        try:
            return corrections.category(answer, allow_new=allow_new)
        except InputError as error:
            say(f"  {error}", "yellow")
