"""The types that describe one call to a command-line judge, such as Claude Code or Codex."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from trimtab.grading.judge.rubric import Prompt
from trimtab.settings.judge import JudgeSettings

Query = Callable[[Sequence[str], Mapping[str, str]], str]
"""Runs a command with extra environment variables. Returns its output, or raises JudgeError."""


class Isolation(NamedTuple):
    """Arguments and variables for every call, which disable the user's tools and instructions."""

    arguments: Sequence[str] = ()
    environment: Mapping[str, str] = {}


class ProgramCall(NamedTuple):
    prompt: Prompt
    settings: JudgeSettings
    files: Path
    refused: frozenset[str]
    """The options in `Program.optional` that the installed version does not know."""

    @property
    def whole_prompt(self) -> str:
        return f"{self.prompt.system}\n\n{self.prompt.user}\n"

    @property
    def schema_file(self) -> Path:
        return self.files / "schema.json"

    @property
    def rubric_file(self) -> Path:
        return self.files / "rubric.md"

    @property
    def reply_file(self) -> Path:
        return self.files / "reply"
