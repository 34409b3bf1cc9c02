"""What a command-line judge is run with."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from trimtab.grading.judge.rubric import Prompt
from trimtab.settings.judge import JudgeSettings

Query = Callable[[Sequence[str], Mapping[str, str]], str]
"""Runs a command with further variables. Gives what it printed, or raises JudgeError."""


class Isolation(NamedTuple):
    """What keeps a program from the user's tools and instructions, in every call of a round."""

    arguments: Sequence[str] = ()
    environment: Mapping[str, str] = {}


class ProgramCall(NamedTuple):
    prompt: Prompt
    settings: JudgeSettings
    files: Path
    refused: frozenset[str]
    """Those of `Program.optional` that this version does not know."""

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
