"""Which session is calling a hook."""

import io
import json
import os
import select
import sys
import time
from contextlib import suppress
from pathlib import Path

from trimtab.core.limits import MAX_HOOK_INPUT_BYTES
from trimtab.core.processes import Process
from trimtab.core.text import one_line
from trimtab.inputs.hooked_sessions import HookedSession

INPUT_WAIT_SECONDS = 0.25
"""A harness has written its event before Python has started. Others may never write one."""
_LONGEST_NAME = 4096


def is_judges_run() -> bool:
    """An agent CLI that is asked for a verdict is no session of the fleet."""
    return bool(os.environ.get("TRIMTAB_JUDGING"))


def session_on_stdin() -> HookedSession | None:
    """Claude Code, Codex and Gemini CLI all send these fields."""
    with suppress(OSError, ValueError, RecursionError):
        match _read_event():
            case {"session_id": str(name), **event} if name := one_line(name, _LONGEST_NAME):
                path = event.get("transcript_path")
                transcript = one_line(path, _LONGEST_NAME) if isinstance(path, str) else None
                return HookedSession(name, transcript, event.get("source") in ("resume", "compact"))
    return None


def gptme_session() -> HookedSession | None:
    if not (folder := os.environ.get("GPTME_LOGDIR")):
        return None
    return HookedSession(Path(folder).name, str(Path(folder, "conversation.jsonl")))


def gptme_claimant(agent: Process | None) -> str | None:
    """gptme tells `context_cmd` no session id, so its process stands for the session."""
    return f"gptme-{agent.pid}" if agent else None


def _read_event() -> object:
    """Returns once the JSON is whole, as the writer may leave the pipe open."""
    if sys.stdin is None or sys.stdin.isatty():
        return None
    try:
        pipe = sys.stdin.fileno()
    except io.UnsupportedOperation:  # Called in-process, with the event in memory.
        return json.load(sys.stdin)
    deadline, data = time.monotonic() + INPUT_WAIT_SECONDS, b""
    while (left := deadline - time.monotonic()) > 0 and len(data) < MAX_HOOK_INPUT_BYTES:
        if not select.select([pipe], [], [], left)[0]:
            break
        if not (chunk := os.read(pipe, MAX_HOOK_INPUT_BYTES)):
            break
        data += chunk
        with suppress(ValueError):
            return json.loads(data)
    return None
