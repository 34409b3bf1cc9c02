"""Writes made-up sessions as real harnesses log them, for the reference cases and the demo."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple


class Shell(NamedTuple):
    command: str
    output: str = ""
    exit_code: int = 0


class Write(NamedTuple):
    path: str


class Compact(NamedTuple):
    pass


Step = Shell | Write | Compact


def commit(subject: str, *paths: str, sha: str = "4be91c7") -> list[Step]:
    """Write files, and commit them."""
    command = f'git add {" ".join(paths)} && git commit -m "{subject}"'
    output = f"[main {sha}] {subject}\n {len(paths)} files changed, 12 insertions(+)"
    return [*map(Write, paths), Shell(command, output)]


def _usage(step: int) -> dict[str, int]:
    return {"input_tokens": 9000 + 1500 * step, "output_tokens": 220}


@dataclass(frozen=True)
class Script:
    id: str
    start: datetime
    prompt: str
    steps: Sequence[Step]
    reply: str
    seconds: float = 40
    cwd: str = "/agent"
    model: str = "claude-sonnet-4-5"

    def as_claude_code(self) -> str:
        about = {"sessionId": self.id, "cwd": self.cwd, "isSidechain": False}
        lines = [
            {
                **line,
                **about,
                "uuid": f"{self.id}-{n}",
                "parentUuid": f"{self.id}-{n - 1}" if n else None,
            }
            for n, line in enumerate(self._claude_lines())
        ]
        return self._stamped(lines)

    def as_codex(self) -> str:
        return self._stamped(
            [{"type": kind, "payload": load} for kind, load in self._codex_lines()]
        )

    def _claude_lines(self) -> Iterator[dict[str, Any]]:
        def assistant(n: int, block: dict[str, Any]) -> dict[str, Any]:
            message = {
                "id": f"msg-{self.id}-{n}",
                "role": "assistant",
                "model": self.model,
                "content": [block],
                "usage": _usage(n),
            }
            return {"type": "assistant", "message": message}

        yield {"type": "user", "message": {"role": "user", "content": self.prompt}}
        for n, step in enumerate(self.steps):
            if isinstance(step, Compact):
                yield {"type": "system", "subtype": "compact_boundary"}
                continue
            call = {"type": "tool_use", "id": f"call-{self.id}-{n}"}
            result: dict[str, Any] = {"type": "tool_result", "tool_use_id": call["id"]}
            if isinstance(step, Write):
                given = {"file_path": f"{self.cwd}/{step.path}", "content": f"revision {n}"}
                yield assistant(n, {**call, "name": "Write", "input": given})
                result["content"] = "File written"
            else:
                yield assistant(n, {**call, "name": "Bash", "input": {"command": step.command}})
                status = f"Exit code {step.exit_code}\n" if step.exit_code else ""
                result |= {"content": status + step.output, "is_error": bool(step.exit_code)}
            yield {"type": "user", "message": {"role": "user", "content": [result]}}
        if self.reply:
            yield assistant(len(self.steps), {"type": "text", "text": self.reply})

    def _codex_lines(self) -> Iterator[tuple[str, dict[str, Any]]]:
        def message(role: str, kind: str, text: str) -> tuple[str, dict[str, Any]]:
            content = [{"type": kind, "text": text}]
            return "response_item", {"type": "message", "role": role, "content": content}

        yield "session_meta", {"id": self.id, "cwd": self.cwd, "originator": "codex_exec"}
        yield "turn_context", {"model": self.model, "cwd": self.cwd}
        yield message("user", "input_text", self.prompt)
        for n, step in enumerate(self.steps):
            if isinstance(step, Compact):
                yield "compacted", {"message": ""}
                continue
            if isinstance(step, Write):
                patch = f"*** Begin Patch\n*** Add File: {step.path}\n+revision {n}\n*** End Patch"
                call = {"type": "custom_tool_call", "name": "apply_patch", "input": patch}
                output = "Exit code: 0\nOutput:\nSuccess."
            else:
                arguments = json.dumps({"command": step.command})
                call = {"type": "function_call", "name": "shell_command", "arguments": arguments}
                output = f"Exit code: {step.exit_code}\nOutput:\n{step.output}"
            pair = {"call_id": f"call-{self.id}-{n}"}
            yield "response_item", {**call, **pair}
            yield "response_item", {"type": f"{call['type']}_output", "output": output, **pair}
        if self.reply:
            yield message("assistant", "output_text", self.reply)
        if used := [_usage(n) for n in range(len(self.steps) + bool(self.reply))]:
            total = {kind: sum(usage[kind] for usage in used) for kind in used[0]}
            info = {"total_token_usage": total, "last_token_usage": used[-1]}
            yield "event_msg", {"type": "token_count", "info": info}

    def _stamped(self, lines: list[dict[str, Any]]) -> str:
        pace = timedelta(seconds=self.seconds) / max(len(lines) - 1, 1)
        return "".join(
            json.dumps({"timestamp": (self.start + pace * n).isoformat(), **line}) + "\n"
            for n, line in enumerate(lines)
        )
