"""Finds the settings and links that need the user's consent, and removes those that are denied."""

import hashlib
import json
import os
import shlex
from collections.abc import Iterator, Mapping
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from trimtab.core.errors import NotTrustedError, UsageError
from trimtab.core.reach import Reach, absolute_path, root_of
from trimtab.core.settings_file import SETTINGS_FILE, read_settings_file
from trimtab.request import Request
from trimtab.settings import Settings
from trimtab.settings.inputs import InputSettings
from trimtab.settings.judge import JudgeSettings
from trimtab.settings.own_cases import OwnCase, read_own_cases
from trimtab.settings.root import settings_from
from trimtab.trust import read_trust

# These are approved or denied together: without its `base_url`, a local model's name would be sent
# to OpenAI.
_JUDGE_KEYS = ("provider", "model", "command", "base_url", "api_key_env")
_PATH_SETTINGS = (
    "inputs.journals", "inputs.records", "inputs.transcripts", "inputs.tasks",
    "selector.pr_queue_file", "grading.reference_cases",
)  # fmt: skip


class Permission(NamedTuple):
    name: str
    """The setting or link that needs the permission."""
    key: str
    """The key that the user's answer is stored under: a real path, or a digest of the settings."""
    effect: str
    settings: Mapping[str, object] = {}
    """By dotted key, the values that a denial takes out of the settings."""


class Trusted(NamedTuple):
    settings: Settings
    reach: Reach
    own_cases: list[OwnCase]


def trusted_settings(request: Request) -> Trusted:
    """The settings, without what the user has denied. Raises if a permission is unanswered."""
    trust, written = read_trust(request.workspace), read_settings_file(request.workspace)
    asked = permissions_asked(request, written)
    if waiting := [each.name for each in asked if not trust.has_answered(each.key)]:
        raise NotTrustedError(
            f"This workspace asks to run a program, use the network or reach outside itself "
            f"({', '.join(dict.fromkeys(waiting))}), and you have not agreed. "
            f"Run `{request.command('trust')}` to see what it asks for."
        )
    denied = [each for each in asked if not trust.agrees_to(each.key)]
    return without(denied, request, written, trust.reach())


def without(
    denied: list[Permission], request: Request, written: dict[str, Any], reach: Reach
) -> Trusted:
    workspace = request.workspace
    written = {} if any(each.name == SETTINGS_FILE for each in denied) else written
    for each in denied:
        for key, value in each.settings.items():
            written = _less(written, key, value)
    settings = settings_from(written, workspace, request.inputs)
    own = _users_own(request)
    named = (
        absolute_path(workspace, path)
        for key in _PATH_SETTINGS
        if _is_users_own(key, settings, own)
        for path in _paths(settings, key)
    )
    # The user's own options do not make a path inside the workspace trusted, because a `git pull`
    # could replace it with a link to somewhere else.
    others = [os.path.realpath(path) for path in named if not root_of(path, [str(workspace)])]
    reach = reach._replace(others=[*reach.others, *others])
    file = workspace / settings.grading.reference_cases
    cases = read_own_cases(file) if reach.allows(file) else []
    readable = [case for case in cases if all(reach.allows(workspace / f) for f in case.files)]
    return Trusted(settings, reach, readable)


def permissions_asked(request: Request, written: dict[str, Any]) -> list[Permission]:
    """The permissions that the workspace needs.

    Command-line options and environment variables come from the user, so they need none.
    """
    workspace = request.workspace
    settings = settings_from(written, workspace, request.inputs)
    asked = [*outside(workspace, SETTINGS_FILE, SETTINGS_FILE)]
    own = _users_own(request)
    asked += judge_permission(settings.judge, own.judge)
    for key, effect in _effects(settings).items():
        if (value := _value(settings, key)) and not _is_users_own(key, settings, own):
            asked.append(_permission(key, effect, {key: value}))
    for key in _PATH_SETTINGS:
        if not _is_users_own(key, settings, own):
            for path in _paths(settings, key):
                asked += (it._replace(settings={key: path}) for it in outside(workspace, key, path))
    cases = workspace / settings.grading.reference_cases
    for case in read_own_cases(cases) if read_trust(workspace).reach().allows(cases) else ():
        asked += (it for file in case.files for it in outside(workspace, "a reference case", file))
    return asked


def outside(workspace: Path, name: str, path: str) -> Iterator[Permission]:
    """Yields a permission for each place outside the workspace that `path` may lead to.

    After a symbolic link, the OS resolves `..` differently from a normalised path, so both are
    checked.
    """
    places = (absolute_path(workspace, path), os.path.join(workspace, os.path.expanduser(path)))
    for place in dict.fromkeys(map(os.path.realpath, places)):
        if not Reach(os.path.realpath(workspace)).allows(place):
            yield Permission(name, place, f"use {_shown(place)}, which is outside the workspace")


def judge_permission(judge: JudgeSettings, own: JudgeSettings) -> Iterator[Permission]:
    values = {key: getattr(judge, key) for key in _JUDGE_KEYS}
    given = {f"judge.{key}": value for key, value in values.items() if value != getattr(own, key)}
    if not given or not (judge.enabled or judge.base_url or judge.api_key_env):
        return
    if judge.is_program:
        program = _shown(shlex.join(judge.command)) if judge.command else judge.provider
        effect = f"run {program}, and give it the text of your sessions"
    else:
        effect = f"send the text of your sessions to {_shown(judge.base_url or judge.provider)}"
    if judge.model:
        effect += f", for the model {_shown(judge.model)}"
    if judge.api_key_env:
        effect += f", with the value of ${judge.api_key_env} as the key"
    yield _permission("judge", effect, given)


def _effects(settings: Settings) -> dict[str, str]:
    """The other settings that need agreement whenever they are set."""
    hook = urlsplit(settings.alerts.webhook_url or "")
    # Show only the host, since the rest of the URL is secret. In a chat service's URL, so is the
    # host.
    host = hook.hostname if hook.scheme.startswith("http") else f"{hook.scheme}://…"
    return {
        "inputs.discover": "read your agent programs' logs, of every project",
        "inputs.issues": f"run gh to list the issues of {_shown(settings.inputs.issues)}",
        "review.every_hours": f"send the judge excerpts of your sessions, commits and tracked "
        f"files, every {settings.review.every_hours:g} hours",
        "alerts.webhook_url": f"post alerts, which quote your sessions, to {_shown(host)}",
        "digest.weekly": "send a digest, which quotes your sessions, to the webhook every week",
        "selector.repositories": f"run gh to ask about {_shown(settings.selector.repositories)}",
        "cluster.shared_dir": f"write in {_shown(settings.cluster.shared_dir)}, and use workers",
    }


def _permission(name: str, effect: str, settings: Mapping[str, object]) -> Permission:
    key = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()
    return Permission(name, key, effect, settings)


def _users_own(request: Request) -> Settings:
    """What the options and the environment set. Whatever differs from it came from the file."""
    try:
        return settings_from({}, request.workspace, request.inputs)
    except UsageError:  # The options are valid only together with the file.
        return Settings.model_construct(inputs=InputSettings(**request.inputs))


def _is_users_own(key: str, settings: Settings, own: Settings) -> bool:
    table, name = key.split(".")
    is_set = name in getattr(own, table).model_fields_set
    return is_set and bool(_value(own, key) == _value(settings, key))


def _less(written: dict[str, Any], key: str, value: object) -> dict[str, Any]:
    """The file's settings without a key, or without one of the paths that it lists."""
    table, name = key.split(".")
    rest = dict(written.get(table, {}))
    given = rest.pop(name, None)
    if key in _PATH_SETTINGS and isinstance(given, list) and set(given) - {value}:
        rest[name] = [path for path in given if path != value]
    return written | {table: rest}


def _value(settings: Settings, key: str) -> Any:
    return attrgetter(key)(settings)


def _paths(settings: Settings, key: str) -> tuple[str, ...]:
    value = _value(settings, key)
    return (value,) if isinstance(value, str) else value or ()


def _shown(value: object) -> str:
    """The value in full, escaped so that no control character can hide part of it."""
    return json.dumps(value)
