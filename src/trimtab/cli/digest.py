"""`trimtab digest`."""

from pathlib import Path

import click

from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import say
from trimtab.report.digest.making import read_digest
from trimtab.report.digest.rendering import as_markdown, text_lines
from trimtab.runs.sending import send_digest
from trimtab.settings import load_settings
from trimtab.state import StateDir

_HINT = (
    "`trimtab explain ID` shows the session whose id is in [brackets]. `--verbose` lists every "
    "session."
)


@click.command("digest")
@click.option("--since", metavar="TIME", help="A time, or a span such as 24h.  [default: 7d]")
@click.option("--until", metavar="TIME", help="Where it ends.  [default: at the last run]")
@click.option("--markdown", is_flag=True, help="Print Markdown, for an issue or a chat.")
@click.option("-v", "--verbose", is_flag=True, help="List the sessions behind each line.")
@click.option("--send", is_flag=True, help="Also send it to `alerts.webhook_url`.")
@common_options
def command(
    workspace: Path,
    state: StateDir,
    as_json: bool,
    since: str | None,
    until: str | None,
    markdown: bool,
    verbose: bool,
    send: bool,
) -> None:
    """Show the last week on one screen: what needs you, what got done, and what was wasted."""
    if markdown and as_json:
        raise click.UsageError("Give --markdown or --json, not both.")
    digest = read_digest(state, load_settings(workspace), since, until)
    if as_json:
        print_json(digest.model_dump(mode="json"))
    elif markdown:
        click.echo(as_markdown(digest))
    else:
        for line, style in text_lines(digest, with_sessions=verbose):
            say(line, style)
        if digest.done and not verbose:
            say(f"\n{_HINT}", "dim")
    if send:
        send_digest(workspace, state, digest)
        say("The digest was sent.", stderr=True)
