"""`trimtab worker`."""

import click

from trimtab.cli.launcher import launcher


@click.command("worker")
@click.option("-c", "--concurrency", type=click.IntRange(1), help="[default: one for each core]")
def command(concurrency: int | None) -> None:
    """Parse transcripts for a pipeline that runs on another machine."""
    launcher().work(concurrency)
