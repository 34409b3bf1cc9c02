"""`trimtab changes`."""

from collections.abc import Sequence
from pathlib import Path

import click

from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import say
from trimtab.core.errors import TrimtabError
from trimtab.core.text import one_line, plural
from trimtab.insights.change import Change, published_changes
from trimtab.insights.change_summary import entries_of, has_finding, was_compared, why_not_compared
from trimtab.state import StateDir

LATEST_SHOWN = 5
FILES_SHOWN = 3
_STYLES = {"better": "bold green", "worse": "bold red", "unclear": "bold"}


@click.command("changes")
@common_options
@click.option("--all", "show_all", is_flag=True, help="Also list older changes with no result.")
def command(workspace: Path, state: StateDir, as_json: bool, show_all: bool) -> None:
    """Show each change to the agent's instructions or model, and what followed it."""
    if state.recommendation.exists() and not state.changes.exists():
        say("The last run did not look for changes. The next `trimtab run` will.", stderr=True)
        return print_json([]) if as_json else None
    if not state.changes.exists():
        raise TrimtabError(f"No run has looked for changes in {state.root} yet. Run `trimtab run`.")
    changes = published_changes(state)
    if as_json:
        return print_json([change.model_dump(mode="json") for change in changes])
    if not changes:
        return say(
            "No change of instructions or model was found. `changes.instructions` adds files."
        )
    entries = entries_of(changes)
    findings = list(filter(has_finding, entries))
    others = [entry for entry in entries if not has_finding(entry)]
    shown = len(others) if show_all else LATEST_SHOWN
    _show_section("Changes with a result", findings)
    _show_section("Other changes" if findings else "Latest changes", others[:shown])
    if not any(problem.stopped for change in changes for problem in change.problems):
        say("No problem is known to have stopped after a change.")
    for reason in why_not_compared(changes):
        say(reason)
    if hidden := sum(map(len, others[shown:])):
        say(f"`--all` lists {plural(hidden, 'older change')}.", "dim")
    if any(change.commit for change in changes):
        say("`git show COMMIT -- FILE` shows a whole edit.", "dim")
        say("If you instruct the agent in other files, name them in `changes.instructions`.", "dim")
    if findings:
        say(
            "These results do not prove cause: something else may have changed at the same time.",
            "dim",
        )
    return None


def _show_section(heading: str, entries: Sequence[Sequence[Change]]) -> None:
    if entries:
        say(f"{heading}\n", "bold underline")
    for entry in entries:
        for change in entry:
            _show_change(change)
        if was_compared(first := entry[0]):
            counts = f"{first.sessions_before:,} sessions before, {first.sessions_after:,} after."
            verdict = first.verdict.capitalize()
            say(f"  {verdict}. {first.observation} {counts}", _STYLES[first.verdict])
        say()


def _show_change(change: Change) -> None:
    commit = f"  {change.commit[:7]}" if change.commit else ""
    say(f"{change.time:%Y-%m-%d %H:%M}{commit}  {one_line(change.title, 100)}", "bold")
    for file in change.files[:FILES_SHOWN]:
        say(f"  {one_line(file.path)}: {file.summary}")
        for sentence in file.removed:
            say(f"    - {sentence}", "red")
        for sentence in file.added:
            say(f"    + {sentence}", "green")
    if others := [one_line(path) for path in change.paths[len(change.files[:FILES_SHOWN]) :]]:
        unnamed = max(change.file_count - len(change.paths), 0)
        say(f"  {', '.join(others)}" + f" and {unnamed:,} more" * bool(unnamed))
    for problem in change.problems:
        outcome, tone = ("stopped", "better") if problem.stopped else ("went on", "worse")
        say(f"  A problem {outcome}: {problem.title}", _STYLES[tone])
        say(f"    {problem.observation}")
        if problem.mention:
            say(f"    The sentence about it: “{problem.mention}”")
