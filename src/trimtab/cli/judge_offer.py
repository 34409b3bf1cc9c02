"""The part of `trimtab init` that offers the judge and reviews. Both are off by default."""

import shutil
import sys
from pathlib import Path
from typing import Any

import click
import tomlkit

from trimtab.cli.hooks.editing import read_config, save, set_keys
from trimtab.cli.terminal import say
from trimtab.core.errors import UsageError
from trimtab.request import Request
from trimtab.state import StateDir
from trimtab.trust import agree_also

_PROGRAMS = {"claude-code": "claude", "codex": "codex"}
JUDGE_CHOICE = click.Choice(list(_PROGRAMS))
_TERMS = (
    "A judge is a model that grades each session, which is more accurate than rules. Your agent's "
    "CLI can be the judge, with no API key. Its provider is "
    "sent each session's journal, request, commands, commit subjects and file names, and the "
    "opening of your README, with known credentials removed. That is about 3,000 tokens a session "
    "(1 to 5 cents at list prices, or that much of a subscription), for at most {} sessions a day."
)
_REVIEW_TERMS = (
    "A review asks the judge's model what keeps going wrong and what is left to do. It sends about "
    "{:,} tokens of your sessions, commits and tracked files, with known credentials removed; "
    "`trimtab review --dry-run` shows them."
)
REVIEW_HOURS = 24


def offer_judge(workspace: Path, asked: str | None, quiet: bool) -> dict[str, Any]:
    from trimtab.settings import load_settings  # pydantic is slow to import.

    try:
        judge = load_settings(workspace).judge
    except UsageError:
        if asked:
            raise
        return {"judge": None}  # The next run reports the invalid settings.
    if judge.enabled and asked in (None, judge.provider):
        if asked:
            _agree_to(workspace, asked)
        return {"judge": judge.provider}
    if not quiet:
        say(_TERMS.format(judge.max_per_day))
        if not asked and sys.stdin.isatty() and sys.stdout.isatty():
            installed = (name for name, program in _PROGRAMS.items() if shutil.which(program))
            asked = next((name for name in installed if click.confirm(f"Let {name} judge?")), None)
    if asked:
        _turn_on(workspace / "trimtab.toml", asked)
        _agree_to(workspace, asked)
    if not quiet:
        how = f"To turn it on: trimtab init --judge {'|'.join(_PROGRAMS)}"
        say(
            f"From the next run, {asked} judges. `judge.model` chooses its model." if asked else how
        )
    return {"judge": asked}


def offer_review(
    workspace: Path, state: StateDir, asked: bool, has_judge: bool, quiet: bool
) -> dict[str, Any]:
    """Offer a daily review. It needs its own consent, as it sends other text than the judge."""
    from trimtab.inputs.permissions import permissions_asked  # pydantic is slow to import.
    from trimtab.settings import load_settings

    if not has_judge:
        if asked:
            raise UsageError(f"--review needs a judge. Add --judge {'|'.join(_PROGRAMS)}.")
        if not quiet:
            say("With a judge, `trimtab init --review` adds a daily review of what goes wrong.")
        return {"review_every_hours": 0}
    review = load_settings(workspace).review
    hours = review.every_hours
    if not quiet and (asked or not hours):
        say(_REVIEW_TERMS.format(review.brief_tokens))
        if not asked and sys.stdin.isatty() and sys.stdout.isatty():
            asked = click.confirm("Review once a day?")
        how = "`trimtab review` makes one. For one a day: trimtab init --review"
        say("From the next run, there is one a day." if asked else how)
    if asked:
        hours = REVIEW_HOURS
        written = {"review": {"every_hours": hours}}
        set_keys(workspace / "trimtab.toml", "review", written["review"])
        needed = permissions_asked(Request(workspace, state, {}), written)
        agree_also(workspace, (each.key for each in needed if each.name == "review.every_hours"))
    return {"review_every_hours": hours}


def _turn_on(path: Path, provider: str) -> None:
    document = tomlkit.parse(read_config(path))
    table = document.setdefault("judge", tomlkit.table())
    for of_another_judge in ("model", "command", "base_url", "api_key_env"):
        table.pop(of_another_judge, None)
    table["provider"] = provider
    save(path, tomlkit.dumps(document))


def _agree_to(workspace: Path, provider: str) -> None:
    """Record agreement to this provider only, not to any `judge.command` in the settings."""
    from trimtab.inputs.permissions import judge_permission
    from trimtab.settings.judge import JudgeSettings

    asked = judge_permission(JudgeSettings.model_validate({"provider": provider}), JudgeSettings())
    agree_also(workspace, (each.key for each in asked))
