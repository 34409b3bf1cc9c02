"""Counts the pull requests that await review, using `gh` or a JSON file."""

import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from trimtab.core.errors import GitHubError, InputError
from trimtab.core.redaction import excerpt
from trimtab.core.text import one_line
from trimtab.core.text_files import read_text
from trimtab.core.times import parse_time
from trimtab.recommendation import PrQueue
from trimtab.settings.selector import SelectorSettings

PullRequest = Mapping[str, Any]

_COUNT_KEYS = ("open", "total", "count", "total_count", "open_prs")
_LIST_KEYS = ("prs", "pull_requests", "items")
_DRAFT_KEYS = ("isDraft", "draft", "is_draft")
_NOT_WAITING = ("closed", "merged", "draft")


class UnknownQueueError(Exception):
    pass


def check_pr_queue(
    settings: SelectorSettings, workspace: Path, now: datetime, ask_github: Callable[[str], str]
) -> PrQueue:
    """The state of the review queue. After an error it is `unknown`, and gives the reason.

    `ask_github` lists a repository's open pull requests as JSON.
    """
    try:
        if settings.pr_queue_file:
            return _from_file(settings.pr_queue_file, workspace, settings, now)
        if settings.repositories:
            return _from_github(ask_github, settings, now)
    except (UnknownQueueError, GitHubError) as error:
        return PrQueue(reason=one_line(excerpt(str(error), 400), 200))
    return PrQueue()


def _from_github(ask: Callable[[str], str], settings: SelectorSettings, now: datetime) -> PrQueue:
    def open_in(repository: str) -> list[PullRequest]:
        source = f"gh's answer for {repository}"
        return _open_among(_parse(ask(repository), source), source)

    with ThreadPoolExecutor(min(len(settings.repositories), 8)) as pool:
        lists = list(pool.map(open_in, settings.repositories))
    counts = dict(zip(settings.repositories, map(len, lists), strict=True))
    queue = _from_list([pr for prs in lists for pr in prs], settings, now)
    return queue.model_copy(update={"repositories": counts})


def _from_file(name: str, workspace: Path, settings: SelectorSettings, now: datetime) -> PrQueue:
    try:
        document = _parse(read_text(workspace / Path(name).expanduser()), name)
    except (InputError, RuntimeError, ValueError) as error:
        raise UnknownQueueError(f"{name}: {error}") from error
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
        raise UnknownQueueError(f"{source} is not JSON: {error}") from error


def _open_among(document: object, source: str) -> list[PullRequest]:
    if not isinstance(document, list) or not all(isinstance(pr, dict) for pr in document):
        raise UnknownQueueError(f"{source} holds no list or count of pull requests")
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
