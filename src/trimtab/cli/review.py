"""`trimtab review`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from trimtab.cli.init import write_inputs
from trimtab.cli.judge_offer import JUDGE_CHOICE
from trimtab.cli.options import common_options, print_json
from trimtab.cli.running import refresh
from trimtab.cli.terminal import say
from trimtab.core.errors import TrimtabError, UsageError
from trimtab.core.text import plural
from trimtab.inputs.permissions import trusted_settings
from trimtab.inputs.workspace import Workspace
from trimtab.insights.dismissals import read_dismissals
from trimtab.request import Request
from trimtab.review.log import Proposal, Review, WhatWasRead, read_attempts, read_reviews
from trimtab.review.proposals import settings_with
from trimtab.runs.options import repeated_request
from trimtab.state import StateDir, read_document

_HEADINGS = {"problems": "Problems", "open_work": "Open work", "done": "Done lately"}


@click.command("review")
@click.option(
    "--dry-run",
    is_flag=True,
    help="Print the text that would be sent to the model, and send nothing.",
)
@click.option("--judge", type=JUDGE_CHOICE, help="Ask this agent's CLI, for this review alone.")
@click.option(
    "--apply", is_flag=True, help="Add the inputs that the last review proposed, and ask nothing."
)
@common_options
def command(
    workspace: Path, state: StateDir, as_json: bool, dry_run: bool, judge: str | None, apply: bool
) -> None:
    """Ask a model to read the workspace, and say what keeps going wrong and what is left to do."""
    if apply and (dry_run or judge):
        raise click.UsageError("--apply asks no model, so give it alone.")
    request = repeated_request(workspace, state)
    if apply:
        proposals = [it for review in read_reviews(state)[-1:] for it in review.proposals]
        return _apply(proposals, request, as_json)
    if dry_run:
        return _show_brief(request, as_json)
    review = _review(request, judge or "")
    if as_json:
        print_json(review.model_dump(mode="json"))
    if review.failure:
        raise TrimtabError(f"The review failed, and nothing was changed. {review.reason}")
    if not as_json:
        _show(review, state)
        _offer(review.proposals, request)
    return None


def _review(request: Request, provider: str) -> Review:
    if not (provider or trusted_settings(request).settings.judge.enabled):
        raise UsageError(
            "A review needs a model. Add `--judge claude-code` or `--judge codex` to ask your "
            "agent's CLI, or name one under [judge] in trimtab.toml. `--dry-run` shows what would "
            "be sent."
        )
    before = len(read_attempts(request.state))
    refresh(request._replace(review="now", reviewer=provider))
    if not (made := read_attempts(request.state)[before:]):
        raise _not_made(request.state)
    return made[-1]


def _show_brief(request: Request, as_json: bool) -> None:
    request.state.brief.unlink(missing_ok=True)
    refresh(request._replace(review="dry run"))
    # Make the next run happen even if nothing has changed, so that it sends whatever was due.
    request.state.last_run.unlink(missing_ok=True)
    if not (saved := read_document(request.state.brief)):
        raise _not_made(request.state)
    if as_json:
        return print_json({"brief": saved["brief"], **saved["read"]})
    click.echo(saved["brief"])
    read, size = WhatWasRead(**saved["read"]), plural(len(saved["brief"]), "character")
    return say(f"That is {size}, or about {read.tokens:,} tokens. Nothing was sent.", "dim")


def _not_made(state: StateDir) -> TrimtabError:
    status = read_document(state.status) or {}
    causes = [hold["message"]] if (hold := status.get("hold")) else status.get("warnings", [])
    return TrimtabError(" ".join(["The run did not get as far as a review.", *causes]))


def _show(review: Review, state: StateDir) -> None:
    say(f"{review.judge} read about {review.read.tokens:,} tokens: {review.read}.")
    dismissed = {dismissal.id for dismissal in read_dismissals(state)}
    findings = [it for it in review.findings if dismissed.isdisjoint([it.id, it.same_as])]
    for section, heading in _HEADINGS.items():
        if of_section := [finding for finding in findings if finding.section == section]:
            say(f"\n{heading}", "bold")
        for finding in of_section:
            say(f"  {finding.title}" + " (needs you)" * (finding.needs == "owner"))
            say(f"    “{finding.quotes[0].text}” ({finding.quotes[0].source})", "dim")
    if review.dropped:
        say("\nDropped, as none of their quotations is in the workspace", "bold")
        for title in review.dropped:
            say(f"  {title}", "dim")
    if not (review.findings or review.dropped):
        say("It reported no problem, no open work and nothing done.")
        return
    say(
        f"\n{review.quotes_found} of {plural(review.quotes_given, 'quotation')} could be found. "
        "The findings are now in `trimtab problems` and `trimtab tasks`."
    )


def _offer(proposals: Sequence[Proposal], request: Request) -> None:
    if proposals:
        say("\nThe model proposes further inputs", "bold")
    for each in proposals:
        say(
            f"  inputs.{each.setting}: {each.value}: {each.outcome}",
            "" if each.is_usable else "dim",
        )
    if not (settings := settings_with(proposals, Workspace.load(request))):
        return
    say("To use them, trimtab.toml would set these, which are then no longer searched for:")
    for name, values in settings.items():
        say(f"  {name}: {', '.join(values)}")
    if sys.stdin.isatty() and sys.stdout.isatty() and click.confirm("Write that?"):
        _apply(proposals, request, as_json=False)
    else:
        say(f"Nothing was written. To agree: {request.command('review', '--apply')}")


def _apply(proposals: Sequence[Proposal], request: Request, as_json: bool) -> None:
    if settings := settings_with(proposals, Workspace.load(request)):
        write_inputs(request.workspace, request.state, settings)
    if as_json:
        return print_json({"applied": settings})
    for name, values in settings.items():
        say(f"Set inputs.{name} to {', '.join(values)}")
    return say("The next run uses that." if settings else "No proposal is waiting to be applied.")
