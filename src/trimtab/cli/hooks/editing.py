"""What every installer needs: the command to run, and careful edits to a user's files."""

import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from trimtab.core.errors import InputError, TrimtabError
from trimtab.core.text_files import read_text
from trimtab.storage.files import write_atomically


class HookError(TrimtabError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path}: {cause}. It was left as it is, with no hook.")


@dataclass(frozen=True, slots=True)
class Installed:
    path: Path
    changed: bool
    next_step: str = ""
    """What the user must still do before the hook runs."""


def next_command(state_dir: Path | None) -> str:
    """`trimtab next` for a shell that has not activated this virtual environment."""
    on_path = shutil.which("trimtab")
    beside_python = Path(sys.executable).with_name("trimtab")
    if on_path and Path(on_path).parent != beside_python.parent:
        words = ["trimtab"]
    elif beside_python.exists():
        words = [str(beside_python)]
    else:
        words = [sys.executable, "-m", "trimtab"]
    return shlex.join([*words, "next", *(["--state-dir", str(state_dir)] if state_dir else [])])


def read_config(path: Path) -> str:
    try:
        return read_text(path) if path.exists() else ""
    except InputError as error:
        raise HookError(path, error) from error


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
