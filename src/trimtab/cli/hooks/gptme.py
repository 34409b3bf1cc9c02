"""gptme, which takes one `context_cmd`. A script runs ours, then the one that was there.

It has to be a script: some runners call the command without a shell.
"""

import re
import shlex
from collections.abc import MutableMapping
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from trimtab.cli.hooks.editing import HookError, Installed, read_config, save

SCRIPT = "scripts/trimtab-context.sh"

_HEADER = "#!/bin/sh\n# Written by `trimtab init`: the context that gptme's sessions start with.\n"
_PLAIN_WORDS = re.compile(r"[\w./ =:,@%+-]+")
_FLAT_KEYS = {"prompt", "base_prompt", "files", "context_cmd"}
_APPROVAL = (
    "Start gptme once in a terminal and approve the new command: "
    "until then, unattended runs skip it, any command that it wraps, and gptme's script hooks."
)


def install_gptme(workspace: Path, next_command: str) -> Installed:
    path, script = _config_path(workspace), workspace / SCRIPT
    try:
        document = tomlkit.parse(read_config(path))
    except (TOMLKitError, RecursionError) as error:
        raise HookError(path, f"not valid TOML ({error})") from error
    table = _table_of_command(document)
    earlier = table.get("context_cmd", "")
    if not isinstance(earlier, str):
        raise HookError(path, "`context_cmd` is not a string")
    if "trimtab next" in earlier or (SCRIPT in earlier and script.exists()):
        return Installed(path, changed=False)

    content = _script(next_command, "" if SCRIPT in earlier else earlier.strip())
    if script.exists() and read_config(script) != content:
        raise HookError(path, f"{SCRIPT} exists already; move it away, or name it as context_cmd")
    save(script, content, mode=0o755)
    if SCRIPT not in earlier:
        table["context_cmd"] = SCRIPT
        save(path, tomlkit.dumps(document))
    return Installed(path, changed=True, next_step=_APPROVAL)


def _config_path(workspace: Path) -> Path:
    places = (workspace / "gptme.toml", workspace / ".github" / "gptme.toml")
    return next((path for path in places if path.exists()), places[0])


def _table_of_command(document: tomlkit.TOMLDocument) -> MutableMapping[str, object]:
    """gptme reads `[prompt]` where that is a table, and the top level otherwise."""
    if not _FLAT_KEYS & document.keys():
        document["prompt"] = tomlkit.table()
    prompt = document.get("prompt")
    return prompt if isinstance(prompt, MutableMapping) else document


def _script(next_command: str, earlier: str) -> str:
    # Ours comes first, as gptme cuts long context at its end.
    script = f'{_HEADER}{next_command} -w "$(dirname "$0")/.." || true\n'
    if not earlier:
        return script
    # A runner appends the workspace's path, which only a plain command can be handed.
    run = f'{earlier} "$@"' if _PLAIN_WORDS.fullmatch(earlier) else f"sh -c {shlex.quote(earlier)}"
    return f"{script}echo\n# The context_cmd that was here before:\n{run}\n"
