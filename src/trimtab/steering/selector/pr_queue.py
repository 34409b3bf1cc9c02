"""How many pull requests await review, by `gh` or from a file."""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from trimtab.core.errors import InputError
from trimtab.core.redaction import excerpt
from trimtab.core.text import one_line
from trimtab.core.text_files import read_text
from trimtab.core.times import parse_time
from trimtab.recommendation import PrQueue
from trimtab.settings.selector import SelectorSettings

PullRequest = Mapping[str, Any]

_ALL_PAGES = "10000"  # gh fetches page after page until it reaches `--limit`.
_LOGGED_OUT = 4  # See `gh help exit-codes`.
_COUNT_KEYS = ("open", "total", "count", "total_count", "open_prs")
_LIST_KEYS = ("prs", "pull_requests", "items")
_DRAFT_KEYS = ("isDraft", "draft", "is_draft")
_NOT_WAITING = ("closed", "merged", "draft")


class _UnknownQueueError(Exception):
    pass


def check_pr_queue(settings: SelectorSettings, workspace: Path, now: datetime) -> PrQueue:
    """Whatever goes wrong, the answer is a queue: `unknown`, with the reason."""
    try:
        if settings.pr_queue_file:
            return _from_file(settings.pr_queue_file, workspace, settings, now)
        if settings.repositories:
            return _from_gh(settings, now)
    except _UnknownQueueError as error:
        return PrQueue(reason=one_line(excerpt(str(error), 400), 200))
    return PrQueue()


def _from_gh(settings: SelectorSettings, now: datetime) -> PrQueue:
    with ThreadPoolExecutor(min(len(settings.repositories), 8)) as pool:
        lists = list(pool.map(lambda name: _ask_gh(name, settings), settings.repositories))
    counts = dict(zip(settings.repositories, map(len, lists), strict=True))
    queue = _from_list([pr for prs in lists for pr in prs], settings, now)
    return queue.model_copy(update={"repositories": counts})


def _ask_gh(repository: str, settings: SelectorSettings) -> list[PullRequest]:
    command = ["gh", "pr", "list", "--repo", repository, "--state", "open"]
    command += ["--limit", _ALL_PAGES, "--json", "number,createdAt,isDraft"]
    if settings.pr_author:
        command += ["--author", settings.pr_author]
    # Forced colour would put escapes in the JSON.
    plain = {k: v for k, v in os.environ.items() if k not in ("CLICOLOR_FORCE", "GH_FORCE_TTY")}
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=settings.gh_timeout_seconds,
            env=plain | {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"},
        )
    except subprocess.TimeoutExpired as error:
        raise _UnknownQueueError(f"gh took over {error.timeout:g} s for {repository}") from error
    except FileNotFoundError as error:
        raise _UnknownQueueError("gh is not installed") from error
    except (OSError, ValueError) as error:
        raise _UnknownQueueError(f"gh could not be started: {error}") from error
    if done.returncode == _LOGGED_OUT:
        raise _UnknownQueueError("gh is logged out; `gh auth login` mends that")
    if done.returncode:
        raise _UnknownQueueError(f"gh failed for {repository}: {done.stderr or done.returncode}")
    source = f"gh's answer for {repository}"
    return _open_among(_parse(done.stdout, source), source)


def _from_file(name: str, workspace: Path, settings: SelectorSettings, now: datetime) -> PrQueue:
    try:
        document = _parse(read_text(workspace / Path(name).expanduser()), name)
    except (InputError, RuntimeError, ValueError) as error:
        raise _UnknownQueueError(f"{name}: {error}") from error
    if isinstance(document, dict):
        for count in map(document.get, _COUNT_KEYS):
            if type(count) is int and count >= 0:
                return PrQueue(status=_status(count, settings), open=count)
        document = next((document[key] for key in _LIST_KEYS if key in document), None)
    return _from_list(_open_among(document, name), settings, now)


def _parse(text: str, source: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _UnknownQueueError(f"{source} is not JSON: {error}") from error


def _open_among(document: object, source: str) -> list[PullRequest]:
    if not isinstance(document, list) or not all(isinstance(pr, dict) for pr in document):
        raise _UnknownQueueError(f"{source} holds no list or count of pull requests")
    return [pr for pr in document if _awaits_review(pr)]


def _awaits_review(pr: PullRequest) -> bool:
    is_draft = any(pr.get(key) is True for key in _DRAFT_KEYS)
    return not is_draft and str(pr.get("state")).strip().lower() not in _NOT_WAITING


def _from_list(prs: Sequence[PullRequest], settings: SelectorSettings, now: datetime) -> PrQueue:
    ages = [age for pr in prs if (age := _days_open(pr, now)) is not None]
    stale = sum(age > settings.pr_stale_days for age in ages) if ages or not prs else None
    return PrQueue(status=_status(len(prs), settings), open=len(prs), stale=stale)


def _days_open(pr: PullRequest, now: datetime) -> float | None:
    try:
        created = parse_time(pr.get("createdAt") or pr.get("created_at"))
    except ValueError:
        return None
    return (now - created).total_seconds() / 86400


def _status(count: int, settings: SelectorSettings) -> Literal["green", "yellow", "red"]:
    if count >= settings.pr_red_from:
        return "red"
    return "yellow" if count >= settings.pr_yellow_from else "green"
