"""What a run is asked to do, and the commands that would ask for it again."""

import re
import shlex
from pathlib import Path
from typing import Any, NamedTuple

from trimtab.state import StateDir

_SUGGESTION = re.compile(r"`trimtab (?!demo)([^`]+)`")


class Request(NamedTuple):
    workspace: Path
    state: StateDir
    inputs: dict[str, Any]
    """Overrides for the `[inputs]` table of the settings."""
    as_of: str | None = None
    force: bool = False
    """Read and grade everything again."""
    review: str = ""
    """`now` asks the model for a review. `dry run` only writes the text that would be sent."""
    reviewer: str = ""
    """An agent's CLI to ask for that review, in place of the judge."""

    @classmethod
    def repeating(cls, options: dict[str, Any], state: StateDir) -> "Request | None":
        """Rebuild a request from the `options` saved in `status.json`. None with no workspace."""
        if "workspace" not in options:
            return None
        return cls(Path(options["workspace"]), state, options["inputs"], options["as_of"])

    def options(self) -> dict[str, Any]:
        return {"workspace": str(self.workspace), "inputs": self.inputs, "as_of": self.as_of}

    def command(self, name: str, *arguments: str) -> str:
        """A `trimtab` command line for this workspace that works from any folder.

        `run` and `up` also get this request's options, unless `arguments` already sets them.
        """
        words = ["trimtab", name, *arguments, "-w", str(self.workspace)]
        if self.state.root != StateDir.of(self.workspace).root:
            words += ["--state-dir", str(self.state.root)]
        options = {"run": self.inputs | {"as-of": self.as_of}, "up": self.inputs}.get(name, {})
        missing = {key: given for key, given in options.items() if f"--{key}" not in arguments}
        return shlex.join(words + option_words(missing))

    def expand_commands(self, text: str) -> str:
        """The text, with each `trimtab ...` in backticks expanded to work from any folder."""

        def whole(found: re.Match[str]) -> str:
            words = found[1].split()
            return found[0] if "-w" in words or not words else f"`{self.command(*words)}`"

        return _SUGGESTION.sub(whole, text)


def option_words(options: dict[str, Any]) -> list[str]:
    words: list[str] = []
    for option, given in options.items():
        for value in filter(None, given if isinstance(given, list | tuple) else [given]):
            words += [f"--{option}"] if value is True else [f"--{option}", value]
    return words
