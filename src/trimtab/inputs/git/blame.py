"""Finds when each line of a file was written, with `git blame`."""

from datetime import UTC, datetime

from trimtab.core.errors import InputError
from trimtab.core.repository import Repository
from trimtab.core.text_files import decode
from trimtab.inputs.git.command import git_bytes

# Blaming the work tree would run the repository's filters, so HEAD is blamed.
_BLAME = ("blame", "--porcelain", "-w", "--no-textconv", "--ignore-revs-file=")


def line_times(repository: Repository, path: str, since: datetime) -> dict[str, datetime] | None:
    """Map each line's stripped text to when it was last written. None if git cannot tell.

    Lines older than `since` get only an approximate time, so that git can skip the older history.
    """
    revisions = f"--max-age={int(since.timestamp())}", "HEAD"
    try:
        blamed = git_bytes(
            repository, *_BLAME, *revisions, "--", repository.prefix + path, given=b""
        )
    except InputError:
        return None
    written: dict[bytes, datetime] = {}
    times: dict[str, datetime] = {}
    commit = b""
    for line in blamed.split(b"\n"):
        if line.startswith(b"\t"):
            text = (line.decode() if line.isascii() else decode(line[1:])).strip()
            times[text] = max(written[commit], times.get(text, written[commit]))
            commit = b""
        elif not commit:
            commit = line.partition(b" ")[0]
        elif line.startswith(b"author-time "):
            written[commit] = datetime.fromtimestamp(min(int(line.split()[1]), 2**33), UTC)
    return times
