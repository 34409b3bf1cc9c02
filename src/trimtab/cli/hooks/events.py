"""Works out which agent session is calling a hook."""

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
"""How long to wait for the event on stdin.

A harness writes it before Python has started, and other callers may never write one.
"""
_LONGEST_NAME = 4096


def is_judges_run() -> bool:
    """Whether Trimtab started this agent program as its judge, so that it is not a real session."""
    return bool(os.environ.get("TRIMTAB_JUDGING"))


def session_on_stdin() -> HookedSession | None:
    """The session named in the hook's JSON input, as Claude Code, Codex and Gemini CLI send it."""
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
    """An id for a gptme session, made from its process id, as `context_cmd` gets no session id."""
    return f"gptme-{agent.pid}" if agent else None


def _read_event() -> object:
    """The JSON on stdin, or None. It does not wait for EOF, as the pipe may be left open."""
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
