"""`trimtab problems`."""

from pathlib import Path

import click

from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import say
from trimtab.core.errors import TrimtabError
from trimtab.core.text import one_line, plural
from trimtab.insights.problem import Problem, nothing_found, published_problems
from trimtab.report.dollars import dollars
from trimtab.state import StateDir, read_document

SESSIONS_SHOWN = 3
QUOTES_SHOWN = 3


@click.command("problems")
@common_options
@click.option("--stopped", is_flag=True, help="List those that have stopped instead.")
def command(workspace: Path, state: StateDir, as_json: bool, stopped: bool) -> None:
    """List what keeps going wrong, worst first."""
    if state.recommendation.exists() and not state.problems.exists():
        say("The last run did not look for problems. The next `trimtab run` will.", stderr=True)
        return print_json([]) if as_json else None
    if read_document(state.problems) is None:
        raise TrimtabError(f"{state.problems} is missing or damaged. Run `trimtab run` first.")
    problems = published_problems(state, stopped=stopped)
    if as_json:
        return print_json([problem.model_dump(mode="json") for problem in problems])
    if stopped and problems:
        say("These have not been seen lately. One may have gone on in other words.\n", "dim")
    for number, problem in enumerate(problems, 1):
        _show(number, problem)
    if not problems:
        say("No problem has stopped lately." if stopped else nothing_found(state))
    elif not stopped:
        say("If one is not worth fixing, `trimtab dismiss ID` removes it for good.", "dim")
    if not stopped and (over := published_problems(state, stopped=True)):
        say(f"{plural(len(over), 'earlier problem')} stopped; see `--stopped`.", "dim")
    return None


def _show(number: int, problem: Problem) -> None:
    say(f"{number}. {problem.title}", "bold")
    by_model = ", found by a model's review" * (problem.found_by == "model")
    say(
        f"   Id {problem.id}{by_model}" if problem.id else "   It has no id until the next run",
        "dim",
    )
    for reading in problem.model_says:
        say(f"   A model's review says: {reading}")
    cost = "" if problem.cost_usd is None else f" that cost {dollars(problem.cost_usd)}"
    say(
        f"   {problem.extent}{cost}; first seen {problem.first_seen:%Y-%m-%d}, "
        f"last seen {problem.last_seen:%Y-%m-%d %H:%M} UTC"
    )
    for quote in problem.evidence[:QUOTES_SHOWN]:
        say(f"   “{quote.text}”" + f" ({quote.source})" * bool(quote.source))
    say(f"   Fix: {problem.action}")
    say(f"   {problem.whom_it_needs}")
    if latest := [one_line(name, 100) for name in problem.session_ids[::-1][:SESSIONS_SHOWN]]:
        say(f"   Latest sessions: {', '.join(latest)}", "dim")
    say()
