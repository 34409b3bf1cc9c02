"""Runs Codex as a judge, with the user's provider, model and login, but no tools or instructions.

Codex reads the user's own settings, so Trimtab never has to work out the endpoint or handle a key.
No single switch disables everything else, so Trimtab asks Codex for its features and MCP servers,
and disables each one.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from trimtab.grading.judge.faults import JudgeError, SetupError
from trimtab.grading.judge.program_call import Isolation, ProgramCall, Query
from trimtab.grading.judge.replies import tidy

_SETTINGS = {
    "agents.enabled": False,
    "analytics.enabled": False,
    "developer_instructions": "",
    "include_apps_instructions": False,
    "include_collaboration_mode_instructions": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "notify": [],
    "project_doc_max_bytes": 0,
    "skills.include_instructions": False,
    "tools.experimental_request_user_input.enabled": False,
    "tools.update_plan.enabled": False,
    "web_search": "disabled",
}
# A model's entry in the catalog gives it tools that no setting takes away.
_MODEL_WITHOUT_TOOLS: dict[str, object] = {
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "multi_agent_version": None,
    "shell_type": "disabled",
    "supports_search_tool": False,
    "tool_mode": None,
}
_FEATURE = re.compile(r"(?m)^(\w+) +(?! |removed\b).* (?:true|false)$")
_CONNECTION_FEATURE = re.compile(r"auth|identity|system_proxy")
_PROFILE_OPTION = re.compile(r"(?:-p|--profile)(=?.+)?")
_INSTRUCTION_FILES = ("AGENTS.md", "AGENTS.override.md")


def arguments(call: ProgramCall) -> list[str]:
    """The arguments for `codex exec`. The sandbox stays on, in case a later version adds a tool."""
    return [
        *("exec", "--ephemeral", "--ignore-rules", "--skip-git-repo-check", "-s", "read-only"),
        *_option("model_instructions_file", str(call.rubric_file)),
        *(("-m", call.settings.model) if call.settings.model else ()),
        *("--output-schema", str(call.schema_file), "-o", str(call.reply_file), "-"),
    ]


@contextmanager
def isolate(command: Sequence[str], files: Path, query: Query) -> Iterator[Isolation]:
    plain, catalog = _without_profile(command), files / "models.json"
    try:
        features = _FEATURE.findall(query([*plain, "features", "list"], {}))
        no_features = [f"--disable={f}" for f in features if not _CONNECTION_FEATURE.search(f)]
        if not no_features:
            raise ValueError("it lists no features")
        servers = json.loads(query([*command, *no_features, "mcp", "list", "--json"], {}))
        models = json.loads(query([*plain, "debug", "models"], {}))["models"]
        catalog.write_text(json.dumps({"models": [m | _MODEL_WITHOUT_TOOLS for m in models]}))
        settings = _SETTINGS | {
            "mcp_servers": {server["name"]: {"enabled": False} for server in servers},
            "model_catalog_json": str(catalog),
        }
    except (JudgeError, ValueError, LookupError, TypeError) as error:
        raise SetupError(
            f"Codex's tools could not be turned off: {tidy(str(error))}. "
            "Check its config.toml, and that it is up to date."
        ) from error
    options = [*no_features, *(word for pair in settings.items() for word in _option(*pair))]
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()
    if not (instructions := [home / name for name in _INSTRUCTION_FILES if (home / name).exists()]):
        yield Isolation(options)
        return
    # The keyring stores a login under the path of CODEX_HOME, so a temporary home can only use
    # auth.json.
    from_file = _option("cli_auth_credentials_store", "file")
    with _linked_home(home, files / "home") as environment:
        has_login = _is_logged_in([*plain, *from_file], environment, query)
        if not has_login and _is_logged_in(plain, {}, query):
            raise SetupError(
                f"Codex sends {instructions[0]} with every request, and Trimtab cannot leave it "
                'out while the login is in the keyring. Set `cli_auth_credentials_store = "file"` '
                "in its config.toml, and log in again."
            )
        yield Isolation([*options, *from_file], environment)


@contextmanager
def _linked_home(home: Path, links: Path) -> Iterator[dict[str, str]]:
    """Give Codex a temporary home that links to everything in the real one except AGENTS.md.

    Codex always sends the AGENTS.md in its home to the model.
    """
    try:
        links.mkdir()
        for entry in home.iterdir():
            if entry.name.casefold() not in map(str.casefold, _INSTRUCTION_FILES):
                (links / entry.name).symlink_to(entry)
    except OSError as error:
        raise SetupError(f"Codex's AGENTS.md could not be left out: {error}") from error
    try:
        yield {"CODEX_HOME": str(links)}
    finally:
        # If Codex replaced the link with a refreshed login, copy that back. A refresh token works
        # only once, so losing the new one would log the user out.
        if (login := links / "auth.json").is_file() and not login.is_symlink():
            shutil.copy(login, home)


def _option(key: str, value: object) -> tuple[str, str]:
    """The `-c key=value` arguments for one setting. Codex merges a table with the user's own."""
    return "-c", f"{key}={_inline_toml(value)}"


def _inline_toml(value: object) -> str:
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return "{" + ",".join(f"{_inline_toml(k)}={_inline_toml(v)}" for k, v in value.items()) + "}"


def _is_logged_in(command: Sequence[str], environment: Mapping[str, str], query: Query) -> bool:
    try:
        query([*command, "login", "status"], environment)
    except JudgeError:
        return False
    return True


def _without_profile(command: Sequence[str]) -> list[str]:
    """The command without `--profile`, which only `mcp` and commands that run a session accept."""
    kept, words = [], iter(command)
    for word in words:
        if not (found := _PROFILE_OPTION.fullmatch(word)):
            kept.append(word)
        elif not found[1]:
            next(words, None)
    return kept
