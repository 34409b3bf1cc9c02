"""GitHub, through the `gh` command."""

import os
import subprocess

import dagster as dg
from pydantic import Field

from trimtab.settings.selector import SelectorSettings
from trimtab.steering.selector.pr_queue import UnknownQueueError

_ALL_PAGES = "10000"  # gh fetches page after page until it reaches `--limit`.
_LOGGED_OUT = 4  # See `gh help exit-codes`.


class GitHubResource(dg.ConfigurableResource[None]):
    """Uses the login that `gh` has, and only for the repositories that `[selector]` names."""

    program: str = Field(default="gh", description="The name or path of GitHub's command.")

    def open_pull_requests(self, repository: str, settings: SelectorSettings) -> str:
        """As JSON."""
        command = [self.program, "pr", "list", "--repo", repository, "--state", "open"]
        command += ["--limit", _ALL_PAGES, "--json", "number,createdAt,isDraft"]
        if settings.pr_author:
            command += ["--author", settings.pr_author]
        # Forced colour would put escapes in the JSON.
        plain = {k: v for k, v in os.environ.items() if k not in ("CLICOLOR_FORCE", "GH_FORCE_TTY")}
        try:
            done = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=settings.gh_timeout_seconds,
                env=plain | {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"},
            )
        except subprocess.TimeoutExpired as error:
            raise UnknownQueueError(f"gh took over {error.timeout:g} s for {repository}") from error
        except FileNotFoundError as error:
            raise UnknownQueueError("gh is not installed") from error
        except (OSError, ValueError) as error:
            raise UnknownQueueError(f"gh could not be started: {error}") from error
        if done.returncode == _LOGGED_OUT:
            raise UnknownQueueError("gh is logged out; `gh auth login` mends that")
        if done.returncode:
            raise UnknownQueueError(f"gh failed for {repository}: {done.stderr or done.returncode}")
        return done.stdout
