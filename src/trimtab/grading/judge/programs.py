"""How each command-line program is asked for a verdict. To add one, list it in `PROGRAMS`."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trimtab.grading.judge import codex
from trimtab.grading.judge.program_call import Isolation, ProgramCall, Query
from trimtab.grading.judge.replies import Reply, count

Isolate = Callable[[Sequence[str], Path, Query], AbstractContextManager[Isolation]]

_MENTION = re.compile(r"[@$]")


class ProgramError(Exception):
    """The program's output says that it failed, whatever its exit status."""


@dataclass(frozen=True)
class Program:
    name: str
    """The executable to run, unless `judge.command` names another."""
    arguments: Callable[[ProgramCall], list[str]]
    text: Callable[[ProgramCall], str] = lambda call: call.whole_prompt
    """Builds the text for the program's standard input."""
    read: Callable[[str], Reply] = Reply
    optional: tuple[str, ...] = ()
    """Options that some versions of the program lack. They are left out if it rejects them."""
    isolate: Isolate = lambda *_: nullcontext(Isolation())
    """Sets up isolation from the user's tools and instructions, once for each round of judging.

    It is given the command, a scratch folder and a way to run commands. It may raise SetupError.
    """


def _without_mentions(call: ProgramCall) -> str:
    """The user prompt with `@` and `$` escaped, so that the program attaches nothing.

    Claude Code attaches the file named by `@path`, and Codex the skill named by `$name`. The
    session is JSON, so an escape means the same to the model.
    """
    return _MENTION.sub(lambda sign: f"\\u{ord(sign[0]):04x}", call.prompt.user)


def _claude_arguments(call: ProgramCall) -> list[str]:
    isolation = ["--safe-mode"]
    if "--safe-mode" in call.refused:
        # The user's settings are still read, as they may name the provider and its key.
        overrides = {
            "disableAllHooks": True,
            "outputStyle": "default",
            "env": {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"},
        }
        isolation = ["--setting-sources", "user", "--settings", json.dumps(overrides)]
    schema = ["--json-schema", json.dumps(call.prompt.schema)]
    return [
        *("-p", *isolation, "--tools", "", "--strict-mcp-config", "--no-session-persistence"),
        *(("--model", call.settings.model) if call.settings.model else ()),
        *("--system-prompt", call.prompt.system, "--output-format", "json"),
        *(() if "--json-schema" in call.refused else schema),
    ]


def _claude_reply(output: str) -> Reply:
    try:
        printed: Any = json.loads(output)
        # With `verbose` set, Claude Code prints a list of all messages, with the result last.
        result = printed[-1] if isinstance(printed, list) else printed
        if result.get("is_error"):
            raise ProgramError(str(result.get("result") or result.get("errors") or output))
        verdict, usage = result.get("structured_output"), result.get("usage") or {}
        read = [count(n) or 0 for name, n in usage.items() if name.endswith("input_tokens")]
        return Reply(
            text=json.dumps(verdict) if verdict else str(result["result"]),
            declined=result.get("stop_reason") == "refusal",
            input_tokens=sum(read) or None,
            output_tokens=count(usage.get("output_tokens")),
        )
    except (ValueError, LookupError, AttributeError, RecursionError):
        raise ProgramError(output) from None


PROGRAMS = {
    "claude-code": Program(
        "claude",
        _claude_arguments,
        text=_without_mentions,
        read=_claude_reply,
        optional=("--safe-mode", "--json-schema"),
    ),
    "codex": Program("codex", codex.arguments, text=_without_mentions, isolate=codex.isolate),
    "command": Program("", lambda call: []),
}
