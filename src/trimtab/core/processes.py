"""Finds the agent process that called a hook, and checks whether it is still running.

psutil is slow to import, so it is imported inside the functions.
"""

import os
from contextlib import suppress
from typing import NamedTuple

_AGENT_PROGRAMS = frozenset({"claude", "codex", "gemini", "gptme"})


class Process(NamedTuple):
    pid: int
    machine: str
    """Identifies the host and container, since `pid` means nothing outside them."""

    def has_gone(self) -> bool:
        import psutil

        if self.machine != _machine():
            return False
        try:
            return bool(psutil.Process(self.pid).status() == psutil.STATUS_ZOMBIE)
        except psutil.Error as error:
            return isinstance(error, psutil.NoSuchProcess)


def calling_agent() -> Process | None:
    import psutil

    for process in psutil.Process().parents():
        with suppress(psutil.Error):
            words = [os.path.basename(w) for w in process.cmdline() if not w.startswith("-")]
            # Check two words, since a script's name follows its interpreter's.
            if _AGENT_PROGRAMS.intersection(words[:2]):
                return Process(process.pid, _machine())
    return None


def _machine() -> str:
    namespace = ""
    with suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")
    return f"{os.uname().nodename} {namespace}"
