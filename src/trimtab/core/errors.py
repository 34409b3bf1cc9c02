"""Errors whose messages are written for the user, and the record of a skipped input."""

from typing import NamedTuple


class TrimtabError(Exception):
    """A failure that the command line prints as it is, with no traceback."""

    exit_code = 1


class UsageError(TrimtabError):
    """Wrong arguments or settings."""

    exit_code = 2


class NotTrustedError(UsageError):
    """The workspace asks for something that its user has not agreed to."""


class GitHubError(TrimtabError):
    """A call to GitHub's `gh` command failed."""


class InputError(TrimtabError):
    """One input cannot be used. The caller reports the file as skipped, and continues."""

    def __init__(self, reason: str, detail: str, line: int | None = None) -> None:
        from trimtab.core.redaction import redact  # Imported late, to keep hooks fast.

        detail = redact(detail)  # The detail may quote the input.
        super().__init__(reason, detail, line)
        self.reason = reason
        self.detail = detail
        self.line = line

    def __str__(self) -> str:
        return self.detail

    def skipped(self, path: object) -> "Skipped":
        return Skipped(str(path), self.line, self.reason, self.detail)


class Skipped(NamedTuple):
    """A file or line that was left out. `reason` is a short key, counted in `coverage`."""

    path: str
    line: int | None
    reason: str
    detail: str

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.detail}"
