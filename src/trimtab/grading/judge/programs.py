"""How each command-line program is asked for a verdict. To add one, list it in `PROGRAMS`."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from trimtab.grading.judge.replies import Reply, count
from trimtab.grading.judge.rubric import Prompt
from trimtab.settings.judge import JudgeSettings

_CODEX_FEATURES = ("hooks", "shell_tool", "unified_exec", "apps", "plugins", "multi_agent")


class Call(NamedTuple):
    prompt: Prompt
    settings: JudgeSettings
    schema_file: Path
    reply_file: Path
    refused: frozenset[str]
    """Those of `Program.optional` that this version does not know."""

    @property
    def whole_prompt(self) -> str:
        return f"{self.prompt.system}\n\n{self.prompt.user}\n"


class ProgramError(Exception):
    """The program's output says that it failed, whatever its exit status."""


@dataclass(frozen=True)
class Program:
    name: str
    """What is run, unless `judge.command` says otherwise."""
    arguments: Callable[[Call], list[str]]
    text: Callable[[Call], str] = lambda call: call.whole_prompt
    """What goes to standard input."""
    read: Callable[[str], Reply] = Reply
    optional: tuple[str, ...] = ()
    """Options that some versions lack, and that can be done without."""


def _claude_arguments(call: Call) -> list[str]:
    isolation = ["--safe-mode"]
    if "--safe-mode" in call.refused:
        isolation = ["--setting-sources", "", "--settings", '{"disableAllHooks":true}']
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
        # With `verbose` set, it prints every message, and the result last.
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


def _codex_arguments(call: Call) -> list[str]:
    """No one switch turns off all of its tools, so the sandbox stays too."""
    features = [name for name in _CODEX_FEATURES if name not in call.refused]
    return [
        *("exec", "--ephemeral", "--ignore-user-config", "--ignore-rules", "--skip-git-repo-check"),
        *("-s", "read-only", *(word for name in features for word in ("--disable", name))),
        *("-c", 'web_search="disabled"', "-c", "project_doc_max_bytes=0"),
        *(("-m", call.settings.model) if call.settings.model else ()),
        *("--output-schema", str(call.schema_file), "-o", str(call.reply_file), "-"),
    ]


PROGRAMS = {
    "claude-code": Program(
        "claude",
        _claude_arguments,
        text=lambda call: call.prompt.user,
        read=_claude_reply,
        optional=("--safe-mode", "--json-schema"),
    ),
    "codex": Program("codex", _codex_arguments, optional=_CODEX_FEATURES),
    "command": Program("", lambda call: []),
}
