"""The demo's files, and the git history that made them."""

import os
import shutil
import subprocess
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from trimtab.core.errors import TrimtabError
from trimtab.core.text import one_line

AGENT = "Demo agent <agent@example.com>"
OPERATOR = "Demo operator <operator@example.com>"


class History:
    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self._commits: list[str] = []

    def commit(self, author: str, time: datetime, subject: str, added: dict[str, str]) -> int:
        """Add a commit that appends text to each file in `added`. Returns the commit's number."""
        number = len(self._commits) + 1
        entry = f"commit refs/heads/main\nmark :{number}\n"
        entry += f"committer {author} {time.timestamp():.0f} +0000\n{_data(subject)}"
        for path, text in added.items():
            self.files[path] = self.files.get(path, "") + text
            entry += f"M 644 inline {path}\n{_data(self.files[path])}"
        self._commits.append(entry)
        return number

    def write_repository(self, folder: Path) -> dict[int, str]:
        """Create the git repository, and return each commit's id by its number.

        If git is not installed, this creates nothing and returns an empty dict.
        """
        if not (program := shutil.which("git")):
            return {}
        with TemporaryDirectory() as home:
            # Ignore the user's git configuration, including hooks, templates and signing.
            kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
            environment = kept | {"HOME": home, "GIT_CONFIG_NOSYSTEM": "1"}
            marks = Path(home, "marks")
            for arguments, given in (
                (["init", "--template="], ""),
                (["symbolic-ref", "HEAD", "refs/heads/main"], ""),
                (["fast-import", f"--export-marks={marks}"], "".join(self._commits)),
                (["read-tree", "HEAD"], ""),
            ):
                done = subprocess.run(
                    [program, *arguments],
                    cwd=folder,
                    env=environment,
                    input=given.encode(),
                    capture_output=True,
                    check=False,
                )
                if done.returncode:
                    why = one_line(done.stderr.decode(errors="replace"), 300)
                    raise TrimtabError(f"git could not make the demo's history in {folder}: {why}")
            pairs = map(str.split, marks.read_text().splitlines())
            return {int(mark.lstrip(":")): commit_id for mark, commit_id in pairs}


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"
