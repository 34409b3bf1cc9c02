"""`trimtab search`."""

from pathlib import Path
from typing import Any

import click

from trimtab.cli.filters import filter_options, session_filter
from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import say
from trimtab.core.text import one_line, plural
from trimtab.insights.problem import published_problems
from trimtab.search.results import Match, Results, search
from trimtab.state import StateDir

DEFAULT_LIMIT = 20
_PLACES = {
    "commit": "the subject of commit", "message": "the message of commit", "title": "its title",
    "files": "a file name in", "bulk edit": "one of many file names in commit",
    "request": "its prompt, in", "reply": "its last reply, in", "command": "a command, in",
    "error": "an error, in", "journal": "its journal", "record": "its record",
    "names": "its id, or the name of its agent or model",
}  # fmt: skip
_ELSEWHERE = {
    "problem": "It is part of a recurring problem",
    "commit": "It is in a commit that belongs to no session",
}
_NOT_SEARCHED = "The lines that commits changed are not searched: `git log -G WORD` does that."


@click.command("search")
@click.argument("words", nargs=-1, required=True, metavar="QUERY")
@filter_options
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(0),
    default=DEFAULT_LIMIT,
    show_default=True,
    help="How many, newest first; 0 for all.",
)
@common_options
def command(
    workspace: Path,
    state: StateDir,
    as_json: bool,
    words: tuple[str, ...],
    limit: int,
    **filters: Any,
) -> None:
    """Find the sessions that dealt with something, newest first.

    All the words must occur in a session: in its title, commits, file names, journal or
    transcript. A word also finds the longer words that begin with it. Double quotes make an exact
    phrase, so the shell must be told to keep them:

    \b
      trimtab search invoice export --since 30d
      trimtab search '"rate limit"'
    """
    chosen = session_filter(workspace, state, **filters)
    results = search(state, " ".join(words), chosen, limit, published_problems(state))
    if as_json:
        return print_json([match._asdict() for match in results.matches])
    say(_conclusion(results), "bold")
    for place in () if any(filters.values()) else results.elsewhere:  # Filters are for sessions.
        say(f"{_ELSEWHERE[place.kind]} ({place.source}): {place.text}")
    for match in results.matches:
        _show(match)
    if len(results.matches) < results.total:
        say(f"\nThese are the newest {len(results.matches):,}. `--limit 0` lists all.", "dim")
    if results.matches:
        say(f"\n`trimtab explain ID` shows a session. {_NOT_SEARCHED}", "dim")
    return None


def _conclusion(results: Results) -> str:
    searched = plural(results.searched, "session")
    if not results.matches:
        return (
            f"No match in {searched}. Trimtab searched their titles, commit messages, file names, "
            "journals and transcript excerpts. Try fewer or shorter words. " + _NOT_SEARCHED
        )
    newest, work = results.matches[0], results.latest_work
    found = f"Found in {results.total:,} of {searched}, most recently on {newest.time:%Y-%m-%d}."
    if not work or work.id == newest.id:
        return found
    return (
        f"{found}\nThe last session with this in its title, commits or file names was on "
        f"{work.time:%Y-%m-%d}: {work.excerpt} ({work.source})"
    )


def _show(match: Match) -> None:
    agent = f"  [{one_line(match.agent, 40)}]" if match.agent else ""
    say(f"\n{match.time:%Y-%m-%d %H:%M}  {one_line(match.title, 100)}{agent}", "bold")
    if match.excerpt != match.title:
        say(f"  “{match.excerpt}”")
    source = f" {match.source}" * (match.source != match.id)
    say(f"  Found in {_PLACES[match.found_in]}{source}. Session: {match.id}", "dim")
