"""Reads pull requests and issues from GitHub through the `gh` command."""

import os
import subprocess

import dagster as dg
from pydantic import Field

from trimtab.core.errors import GitHubError
from trimtab.core.limits import MAX_GITHUB_ISSUES
from trimtab.inputs.tasks.github import ISSUE_FIELDS
from trimtab.settings import Settings
from trimtab.settings.selector import SelectorSettings

_ALL_PAGES = "10000"  # gh fetches page after page until it reaches `--limit`.
_LOGGED_OUT = 4  # See `gh help exit-codes`.


class GitHubResource(dg.ConfigurableResource[None]):
    """Uses the login that `gh` has, and only for the repositories that settings name."""

    program: str = Field(default="gh", description="The name or path of GitHub's command.")

    def open_pull_requests(self, repository: str, settings: SelectorSettings) -> str:
        """The repository's open pull requests, as JSON."""
        options = ["--limit", _ALL_PAGES, "--json", "number,createdAt,isDraft"]
        options += ["--author", settings.pr_author] if settings.pr_author else []
        return self._list_open("pr", repository, options, settings.gh_timeout_seconds)

    def open_issues(self, repository: str, settings: Settings) -> str:
        """The repository's open issues as JSON, the newest first."""
        options = ["--limit", str(MAX_GITHUB_ISSUES), "--json", ",".join(ISSUE_FIELDS)]
        options += [f"--label={label}" for label in settings.inputs.issue_labels]
        return self._list_open("issue", repository, options, settings.selector.gh_timeout_seconds)

    def _list_open(self, kind: str, repository: str, options: list[str], seconds: float) -> str:
        command = [self.program, kind, "list", "--repo", repository, "--state", "open", *options]
        # Forced colour would put escapes in the JSON.
        plain = {k: v for k, v in os.environ.items() if k not in ("CLICOLOR_FORCE", "GH_FORCE_TTY")}
        try:
            done = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=seconds,
                env=plain | {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"},
            )
        except subprocess.TimeoutExpired as error:
            raise GitHubError(f"gh took over {error.timeout:g} s for {repository}") from error
        except FileNotFoundError as error:
            raise GitHubError("gh is not installed") from error
        except (OSError, ValueError) as error:
            raise GitHubError(f"gh could not be started: {error}") from error
        if done.returncode == _LOGGED_OUT:
            raise GitHubError("gh is logged out; run `gh auth login`")
        if done.returncode:
            raise GitHubError(f"gh failed for {repository}: {done.stderr or done.returncode}")
        return done.stdout
