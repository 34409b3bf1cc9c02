"""The `[judge]` table."""

import json
import re
import shlex
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)
from pydantic_settings import NoDecode

from trimtab.settings.base import SettingsTable, Share

Seconds = Annotated[float, Field(gt=0, le=86_400)]


class JudgeSettings(SettingsTable):
    model_config = ConfigDict(str_strip_whitespace=True)

    model: str = ""
    """The model that judges sessions. With an API provider, the judge is off until this is set."""
    provider: Literal["openai", "anthropic", "claude-code", "codex", "command"] = "openai"
    """An API (`anthropic`, or `openai` for any compatible one) or a program (`claude-code`, `codex`
    or `command`). Choosing a program turns the judge on."""
    command: Annotated[tuple[str, ...], NoDecode] = ()
    """The judge's program and its arguments. It reads the prompt, and prints the reply."""
    base_url: str = ""
    """An endpoint other than the provider's own, such as `http://localhost:11434/v1`."""
    api_key_env: str = ""
    """The environment variable that holds the API key. Unless this is set, `base_url` gets no
    key."""
    goals: tuple[str, ...] = ()
    """What you want from the agents, in your own words. If you change it, sessions are sent to
    the model and scored again."""
    teach_classifier: bool = False
    """Let the workspace's classifier learn from the categories that the judge suggests."""
    max_per_run: NonNegativeInt = 25
    """The most sessions sent to the judge in one run."""
    max_per_day: NonNegativeInt = 200
    """The most sessions sent to the judge in one UTC day."""
    max_reply_tokens: PositiveInt = 2000
    """The most tokens that one reply may use, including reasoning."""
    concurrency: int = Field(4, ge=1, le=64)
    """Requests in flight at once."""
    timeout_seconds: Seconds = 60
    """How long one reply may take."""
    run_seconds: Seconds = 300
    """A run starts no request after judging for this long."""
    retries: int = Field(2, ge=0, le=10)
    """How many times a run retries a request after a rate limit or an outage."""
    max_attempts: int = Field(3, ge=1, le=10)
    """After a session times out or is rejected in this many runs, the judge leaves it unscored."""
    pause_seconds: Seconds = 900
    """How long until a later run sends a session that this run could not get scored. The wait for
    a session doubles each time that its request fails."""
    far_from_evidence: Share = 0.40
    """Flag a judge's score that is this far from Trimtab's own, evidence-based grade."""

    @property
    def is_program(self) -> bool:
        return self.provider not in ("openai", "anthropic")

    @property
    def enabled(self) -> bool:
        return bool(self.model) or self.is_program

    @property
    def may_send(self) -> bool:
        return bool(self.enabled and self.max_per_run and self.max_per_day)

    @model_validator(mode="after")
    def _a_command_and_its_provider(self) -> Self:
        if self.provider == "command" and not self.command:
            raise ValueError('`provider = "command"` needs a `command`, such as "llm --no-log"')
        if self.command and not self.is_program:
            raise ValueError('`command` needs `provider = "command"`')
        return self

    @field_validator("command", mode="before")
    @classmethod
    def _a_line_or_its_words(cls, command: object) -> object:
        if not isinstance(command, str):
            return command
        return json.loads(command) if command.startswith("[") else shlex.split(command)

    @field_validator("goals", mode="before")
    @classmethod
    def _one_goal_or_many(cls, goals: object) -> object:
        return (goals,) if isinstance(goals, str) else goals

    @field_validator("api_key_env")
    @classmethod
    def _a_name_not_a_key(cls, name: str) -> str:
        if name and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]+", name):
            raise ValueError("give the variable's name, such as OPENROUTER_API_KEY, not the key")
        return name

    @field_validator("base_url")
    @classmethod
    def _a_web_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if url and (parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0):
            raise ValueError("give a whole address, such as http://localhost:11434/v1")
        if "@" in parts.netloc:
            raise ValueError("keep credentials out of the address; name the key in `api_key_env`")
        return url.rstrip("/")
