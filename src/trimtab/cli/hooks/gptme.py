"""Installs and removes the hooks for gptme.

gptme allows only one `context_cmd`, so that is set to a script that runs Trimtab's command and then
the user's earlier one. It has to be a script: some runners call the command without a shell.
"""

import re
import shlex
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import tomlkit

from trimtab.cli.hooks.editing import (
    Edited,
    HookError,
    Invocation,
    calls_trimtab,
    is_generated,
    read_config,
    read_toml,
    save,
    write_toml,
)

SCRIPT = "scripts/trimtab-context.sh"
FILES = ("gptme.toml", ".github/gptme.toml", SCRIPT)

_HEADER = "#!/bin/sh\n# Written by `trimtab init`: the context that gptme's sessions start with.\n"
_BEFORE_EARLIER = "echo\n# The context_cmd that was here before:\n"
_PLAIN_WORDS = re.compile(r"[\w./ =:,@%+-]+")
_FLAT_KEYS = {"prompt", "base_prompt", "files", "context_cmd"}
_APPROVAL = (
    "Start gptme once in a terminal and approve the change: "
    "until then, unattended runs skip its context_cmd and all of its script hooks."
)


def install(workspace: Path, trimtab: Invocation) -> Edited:
    path, script = config_path(workspace), workspace / SCRIPT
    text, document = read_toml(path)
    table = _table_of_command(document)
    earlier = table.get("context_cmd", "")
    if not isinstance(earlier, str):
        raise HookError(path, "`context_cmd` is not a string")
    written = read_config(script)
    trimtab = trimtab.keeping_state_of([earlier, *written.splitlines()])
    start = trimtab.hook("next", '--gptme -w "$(dirname "$0")/.."')
    _set_end_hook(document, trimtab.hook("end", "--gptme -w ."), path)

    if calls_trimtab(earlier):
        content = written
    elif SCRIPT in earlier and written:
        content = "\n".join(start if is_generated(line) else line for line in written.split("\n"))
    else:
        content = _script(start, "" if SCRIPT in earlier else earlier.strip())
        if written not in ("", content):
            raise HookError(
                path, f"{SCRIPT} exists already; move it away, or name it as context_cmd"
            )
        if SCRIPT not in earlier:
            table["context_cmd"] = SCRIPT
    if content != written:
        save(script, content, mode=0o755)
    return Edited(path, write_toml(path, text, document) or content != written, _APPROVAL)


def remove(workspace: Path) -> Edited:
    path, script = config_path(workspace), workspace / SCRIPT
    if not is_installed(workspace):
        return Edited(path, changed=False)
    text, document = read_toml(path)
    hooks = _script_hooks(document, path)
    for index in reversed(_our_indexes(hooks)):
        del hooks[index]
    if not hooks:
        del document["hooks"]["scripts"]
    if not document["hooks"]:
        del document["hooks"]

    table, written = _table_of_command(document), read_config(script)
    rest = "\n".join(line for line in written.split("\n") if not is_generated(line))
    earlier = _wrapped_command(rest) if table.get("context_cmd") == SCRIPT else None
    if earlier:
        table["context_cmd"] = earlier
    elif earlier is not None:
        del table["context_cmd"]
    changed = write_toml(path, text, document)
    if earlier is not None:
        script.unlink()
    elif rest != written:  # The user has built on the script, so only our line goes.
        save(script, rest)
    return Edited(path, changed or rest != written, _APPROVAL)


def is_installed(workspace: Path) -> bool:
    text = read_config(config_path(workspace))
    return calls_trimtab(text) or (
        SCRIPT in text and calls_trimtab(read_config(workspace / SCRIPT))
    )


def config_path(workspace: Path) -> Path:
    places = (workspace / "gptme.toml", workspace / ".github" / "gptme.toml")
    return next((path for path in places if path.exists()), places[0])


def _table_of_command(document: tomlkit.TOMLDocument) -> MutableMapping[str, object]:
    """The table for `context_cmd`: `[prompt]` if that is a table, and otherwise the top level."""
    if not _FLAT_KEYS & document.keys():
        document["prompt"] = tomlkit.table()
    prompt = document.get("prompt")
    return prompt if isinstance(prompt, MutableMapping) else document


def _script_hooks(document: tomlkit.TOMLDocument, path: Path) -> list[Any]:
    table = document.setdefault("hooks", tomlkit.table(is_super_table=True))
    if isinstance(table, MutableMapping) and "scripts" not in table:
        table["scripts"] = tomlkit.aot()
    hooks = table["scripts"] if isinstance(table, MutableMapping) else None
    if not isinstance(hooks, list) or not all(isinstance(hook, MutableMapping) for hook in hooks):
        raise HookError(path, "`hooks.scripts` is not a list of tables")
    return hooks


def _our_indexes(hooks: list[Any]) -> list[int]:
    return [index for index, hook in enumerate(hooks) if calls_trimtab(str(hook.get("command")))]


def _set_end_hook(document: tomlkit.TOMLDocument, command: str, path: Path) -> None:
    hooks = _script_hooks(document, path)
    if not (ours := _our_indexes(hooks)):
        hooks.append({"event": "session.end", "command": command})
    for index in ours:
        if is_generated(hooks[index]["command"]) and hooks[index].get("event") == "session.end":
            hooks[index]["command"] = command


def _script(start: str, earlier: str) -> str:
    # Trimtab's command comes first, because gptme truncates long context at the end.
    script = f"{_HEADER}{start}\n"
    if not earlier:
        return script
    # A runner adds the workspace's path as an argument. Only a simple command can be passed it.
    run = f'{earlier} "$@"' if _PLAIN_WORDS.fullmatch(earlier) else f"sh -c {shlex.quote(earlier)}"
    return f"{script}{_BEFORE_EARLIER}{run}\n"


def _wrapped_command(script: str) -> str | None:
    """The user's earlier `context_cmd`, recovered from the script without Trimtab's line.

    It is empty if there was none, and None if the user has edited the script.
    """
    run = script.removeprefix(_HEADER).removeprefix(_BEFORE_EARLIER).strip()
    quoted = run.removeprefix("sh -c ")[1:-1].replace("'\"'\"'", "'")
    candidates = (run.removesuffix(' "$@"'), quoted)
    return next(
        (it for it in candidates if _script("", it) == script.replace(_HEADER, f"{_HEADER}\n")),
        None,
    )
