"""What every installer needs: the command to run, and careful edits to a user's files."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from trimtab.core.errors import InputError, TrimtabError
from trimtab.core.text_files import read_text
from trimtab.storage.files import write_atomically
from trimtab.trust import read_trust

_WORD = r"""(?:[^\s'"\\;|&]|'[^']*'|"[^"]*")+"""
_INDENT = re.compile(r"\n([ \t]+)\"")
_CALL = re.compile(r"trimtab(?:\.exe)?\\?['\"]? (?:next|end)\b")
_STATE_DIR = re.compile(rf"--state-dir[ =]({_WORD})")
_GENERATED = re.compile(
    rf"(?!\w+=){_WORD}(?: -P)?(?: -m trimtab)? (?:next|end)(?: --state-dir {_WORD})?"
    rf"(?: --hook| --gptme)? -w {_WORD} \|\| true"
)


class HookError(TrimtabError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path}: {cause}. It was left as it is.")


@dataclass(frozen=True, slots=True)
class Edited:
    path: Path
    changed: bool
    next_step: str = ""
    """What the user must still do before the hook runs."""


@dataclass(frozen=True, slots=True)
class Invocation:
    """How a shell that has not activated this virtual environment calls Trimtab."""

    program: str
    state_word: str = ""

    @classmethod
    def of(cls, state_dir: Path | None) -> Self:
        on_path = shutil.which("trimtab")
        beside_python = Path(sys.executable).with_name("trimtab")
        if on_path and Path(on_path).parent != beside_python.parent:
            words = ["trimtab"]
        elif beside_python.exists():
            words = [str(beside_python)]
        else:
            words = [sys.executable, "-P", "-m", "trimtab"]
        return cls(shlex.join(words), shlex.quote(str(state_dir)) if state_dir else "")

    def keeping_state_of(self, commands: Iterable[str]) -> Self:
        """A copy that uses the state folder named in the installed `commands`, if it has none."""
        found = (_STATE_DIR.search(command) for command in commands if calls_trimtab(command))
        named = next((each[1] for each in found if each), "")
        return replace(self, state_word=self.state_word or named)

    def hook(self, name: str, options: str) -> str:
        """The hook's shell command. With `|| true`, sessions still work if Trimtab is removed."""
        state = f" --state-dir {self.state_word}" if self.state_word else ""
        return f"{self.program} {name}{state} {options} || true"


def calls_trimtab(text: str) -> bool:
    return bool(_CALL.search(text))


def is_generated(command: str) -> bool:
    """Whether `command` is unedited since some release of `trimtab init` wrote it."""
    return calls_trimtab(command) and bool(_GENERATED.fullmatch(command))


def refuse_link(workspace: Path, file: str) -> None:
    """Raise if `file` links to a place that this workspace is not trusted to reach.

    `save` follows links, and a link in a cloned repository could point at any of the user's files.
    """
    try:
        read_trust(workspace).reach().check(workspace / file)
    except InputError as error:
        raise HookError(workspace / file, error) from error


def read_config(path: Path) -> str:
    try:
        return read_text(path) if path.exists() else ""
    except InputError as error:
        raise HookError(path, error) from error


def read_json(path: Path) -> tuple[str, Any]:
    text = read_config(path)
    try:
        return text, json.loads(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise HookError(path, f"not valid JSON ({error})") from error


def write_json(path: Path, earlier: str, document: Any) -> bool:
    if earlier.strip() and json.loads(earlier) == document:
        return False
    indent = found[1] if (found := _INDENT.search(earlier)) else "  "
    written = json.dumps(document, indent=indent, ensure_ascii=False)
    save(path, written.encode(errors="backslashreplace").decode() + "\n")
    return True


def read_toml(path: Path) -> tuple[str, Any]:
    import tomlkit  # Slow to import.

    text = read_config(path)
    try:
        return text, tomlkit.parse(text)
    except (tomlkit.exceptions.TOMLKitError, RecursionError) as error:
        raise HookError(path, f"not valid TOML ({error})") from error


def write_toml(path: Path, earlier: str, document: Any) -> bool:
    import tomlkit

    if changed := bool(document.unwrap() != tomlkit.parse(earlier).unwrap()):
        save(path, tomlkit.dumps(document))
    return changed


def set_keys(path: Path, table: str, values: Mapping[str, object]) -> None:
    """Set `values` in one table of a TOML file, keeping the file's comments and other keys."""
    import tomlkit  # Slow to import.

    document = tomlkit.parse(read_config(path))
    document.setdefault(table, tomlkit.table()).update(values)
    save(path, tomlkit.dumps(document))


def save(path: Path, text: str, mode: int | None = None) -> None:
    """Write through any link, keeping the file's permissions and its line ends."""
    try:
        target = path.resolve()
        if target.exists():
            mode = mode or target.stat().st_mode
            if b"\r\n" in target.read_bytes():
                text = text.replace("\n", "\r\n")
        write_atomically(target, text)
        if mode:
            target.chmod(mode)
    except OSError as error:
        raise TrimtabError(f"{path} could not be written: {error.strerror}") from error
