"""`trimtab classify`: the category and grade of journals, with no run."""

from pathlib import Path
from typing import Any

import click

from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import print_table, say
from trimtab.core.errors import TrimtabError
from trimtab.core.text import one_line
from trimtab.grading.classify_files import GradedJournal, classify_files
from trimtab.settings import load_settings
from trimtab.state import StateDir

_NOT_SESSIONS = ("template", "draft", "stub", "index")


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--why", is_flag=True, help="Show the phrases and evidence behind each answer.")
@common_options
def command(
    paths: tuple[Path, ...], why: bool, workspace: Path, state: StateDir, as_json: bool
) -> None:
    """Classify and grade journal files or folders. Needs no run."""
    places = [_locate(path, workspace) for path in paths]
    results, skipped = classify_files(places, workspace, state, load_settings(workspace))
    if as_json:
        print_json([_as_item(result) for result in results])
    elif why:
        for result in results:
            _explain(result)
    elif results:
        headers = ("Journal", "Title", "Category", "Secondary", "Confidence", "Grade")
        print_table(headers, map(_as_row, results))
    if not as_json and (alone := sum(not result.from_run for result in results)):
        say(f"{alone:,} graded by text alone. A run also weighs commits and logs.", stderr=True)
    for problem in skipped:
        say(f"Skipped {problem}", "yellow", stderr=True)
    for journal, *_ in results:
        if journal.entry.warning:
            say(f"{journal.id}: {journal.entry.warning}", "yellow", stderr=True)
    if not results and any(problem.reason not in _NOT_SESSIONS for problem in skipped):
        raise TrimtabError("No journal could be read.")
    if not (results or skipped):
        say(f"No Markdown journals in {', '.join(map(str, paths))}.", stderr=True)


def _locate(path: Path, workspace: Path) -> Path:
    for place in (path, workspace / path):
        if place.exists():
            return place
    raise click.BadParameter(f"{one_line(str(path), 300)} does not exist.", param_hint="PATHS")


def _as_item(result: GradedJournal) -> dict[str, Any]:
    journal, session, from_run = result
    return {
        "path": journal.path,
        "id": journal.id,
        "title": journal.entry.title,
        "time": journal.entry.time,
        "time_source": journal.entry.time_source,
        "category": session.category,
        "secondary": session.secondary,
        "confidence": session.confidence,
        "category_source": session.category_source,
        "category_reasons": session.category_reasons,
        "grade": session.grade,
        "kind": session.kind,
        "grade_reasons": session.grade_reasons,
        "from_run": from_run,
    }


def _as_row(result: GradedJournal) -> tuple[object, ...]:
    journal, session, _ = result
    title = one_line(journal.entry.title, 50)
    return (
        journal.id,
        title,
        session.category,
        session.secondary,
        session.confidence,
        session.grade,
    )


def _explain(result: GradedJournal) -> None:
    journal, session, _ = result
    say(f"{journal.id}: {session.category} ({session.confidence:.0%})", "bold")
    for reason in (*session.category_reasons, *session.grade_reasons):
        say(f"  {reason}")
