"""Reads the commits that concern the workspace, on HEAD and on the branches related to it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from trimtab.core.errors import InputError
from trimtab.core.redaction import redact
from trimtab.core.repository import Repository
from trimtab.core.text import one_line
from trimtab.inputs.git.command import DIFF_TREE, git, with_content
from trimtab.inputs.git.marks import read_marks
from trimtab.inputs.git.squashes import read_squash

MAX_SUBJECT = 200
MAX_BRANCHES = 1000
_LATEST_SECOND = 2**33
_OPENS_A_COMMIT = "\x01"
_FORMAT = ("--encoding=UTF-8", "--date=raw", "--format=%x00%x01%H%x00%ad%x00%an <%ae>%x00%B%x00")
# Counting the lines of a file over a megabyte is slow, and says little: it counts as binary.
_WITH_LINES = ("-c", "core.bigFileThreshold=1m", *DIFF_TREE, "--numstat", "-M90%", "-l200")
_WITHOUT_CONTENT = (*DIFF_TREE, "-M100%")
_WALK = ("rev-list", "--ignore-missing", "--parents", "--topo-order", "--reverse", "--stdin")


class Node(NamedTuple):
    """A commit's place in the history."""

    id: str
    parent: str | None
    depth: int
    is_merge: bool
    merged: str | None
    is_merged: bool


@dataclass(slots=True)
class LoggedCommit:
    id: str
    parent: str | None
    """The commit's first parent."""
    depth: int
    """Greater than any ancestor's depth, so it orders commits made in the same second."""
    is_merge: bool
    """A merge has no paths: they belong to the commits that it brings in."""
    merged: str | None
    """A merge's second parent."""
    time: datetime
    """The author time, which a clone or a rebase keeps."""
    author: str
    subject: str
    pull_request: int | None
    """The number of the pull request that this commit is the squash of."""
    squashed: tuple[str, ...]
    """The subjects of the commits squashed into it, if it is a squash."""
    replaces: tuple[str, ...]
    """The ids of the commits that it says were squashed or cherry-picked to make it."""
    harness: str | None
    model: str | None
    by_agent: bool
    session_ids: tuple[str, ...]
    zone_minutes: int = 0
    """How far the author's clock was ahead of UTC."""
    is_merged: bool = True
    """Whether HEAD contains the commit. This is the only field that can change."""
    is_opaque: bool = False
    """Whether its changes are unknown, because a shallow or partial clone lacks the data."""
    paths: list[str] = field(default_factory=list)
    """The changed files, relative to the workspace."""
    lines: list[int] = field(default_factory=list)
    """The lines added plus deleted in each path. Empty if a partial clone lacks the content."""
    deleted_lines: list[int] = field(default_factory=list)
    """The lines deleted in each path."""
    old_blobs: list[str] = field(default_factory=list)
    new_blobs: list[str] = field(default_factory=list)
    """The id of each path's content, before and after. Empty where there was no file."""
    added: list[str] = field(default_factory=list)
    moved_from: list[str] = field(default_factory=list)
    moved_to: list[str] = field(default_factory=list)


def list_commits(repository: Repository) -> list[Node]:
    """The commits of HEAD and related branches, parents first. Empty if there is no commit yet."""
    unmerged = _unmerged(repository)
    # Given a path, git would follow just one parent of a merge that left the path as it was there.
    branches = ("--full-history", "--simplify-merges") if repository.prefix else ()
    tips = ["HEAD", *(commit for commit, is_related in unmerged.items() if is_related)]
    listing = git(repository, *_WALK, *branches, "--", *_only_here(repository), commits=tips)
    nodes: dict[str, Node] = {}
    for commit, *parents in map(str.split, listing.splitlines()):
        depth = 1 + max((nodes[parent].depth for parent in parents if parent in nodes), default=0)
        first, second, *_ = *parents, None, None
        nodes[commit] = Node(
            commit, first, depth, second is not None, second, commit not in unmerged
        )
    return list(nodes.values())


def _unmerged(repository: Repository) -> dict[str, bool]:
    """The commits that only other branches hold, and whether each shares an ancestor with HEAD."""
    newest = ("rev-list", "--ignore-missing", "--no-walk=sorted", "--branches", "--remotes")
    tips = git(repository, *newest).split()[:MAX_BRANCHES]
    found: dict[str, bool] = {}
    for line in git(repository, *_WALK, commits=[*tips, "^HEAD"]).splitlines():
        commit, *parents = line.split()
        found[commit] = any(found.get(parent, True) for parent in parents)
    return found


def read_commits(
    repository: Repository, nodes: Sequence[Node], *, count_lines: bool = True
) -> list[LoggedCommit]:
    by_id = {node.id: node for node in nodes}
    try:
        whole = with_content(repository, by_id, *_only_here(repository)) if count_lines else []
        log = _diff(repository, _WITH_LINES, whole)
        log += _diff(repository, _WITHOUT_CONTENT, by_id.keys() - whole)
        opaque = set(repository.cut_off())
    except InputError:
        if not repository.is_partial():
            raise
        # A clone made without trees still has the messages.
        log = git(repository, "rev-list", "--stdin", "--no-walk", *_FORMAT, commits=by_id)
        opaque = set(by_id)
    commits = sorted(_parse(log, by_id), key=lambda commit: commit.depth)
    for commit in commits:
        if commit.id in opaque:
            commit.is_opaque, commit.paths, commit.lines, commit.deleted_lines = True, [], [], []
    return commits


def _diff(repository: Repository, command: Sequence[str], commits: Collection[str]) -> str:
    if not commits:
        return ""
    options = ("--always", "--raw", "-z", f"--relative={repository.prefix}", *_FORMAT)
    return git(repository, *command, *options, "--", *_only_here(repository), commits=commits)


def _only_here(repository: Repository) -> list[str]:
    return [repository.prefix] if repository.prefix else []


def _parse(log: str, nodes: dict[str, Node]) -> Iterator[LoggedCommit]:
    """Parse git's log by field position, so that no message or path can pass for git's syntax."""
    words = iter(log.split("\0"))
    commit = None
    for word in words:
        if word.startswith(_OPENS_A_COMMIT):
            if commit:
                yield commit
            commit = _commit(nodes[word[1:]], next(words), next(words), next(words))
        elif commit and word.lstrip().startswith(":"):
            _note_change(commit, word, words)
        elif commit and "\t" in word:
            plus, minus, path = word.lstrip().split("\t", 2)
            commit.lines.append(0 if plus == "-" else int(plus) + int(minus))
            commit.deleted_lines.append(0 if minus == "-" else int(minus))
            if not path:  # The two names of a moved file follow.
                next(words), next(words)
    if commit:
        yield commit


def _note_change(commit: LoggedCommit, change: str, words: Iterator[str]) -> None:
    *_, old, new, status = change.split()
    commit.old_blobs.append(old if old.strip("0") else "")
    commit.new_blobs.append(new if new.strip("0") else "")
    path = next(words)
    if status.startswith("R"):
        commit.moved_from.append(path)
        commit.moved_to.append(path := next(words))
    elif status == "A":
        commit.added.append(path)
    commit.paths.append(path)


def _commit(node: Node, date: str, author: str, message: str) -> LoggedCommit:
    squash = read_squash(message)
    seconds, zone = (date or "0 +0000").split()
    return LoggedCommit(
        **node._asdict(),
        time=datetime.fromtimestamp(min(int(seconds), _LATEST_SECOND), UTC),
        zone_minutes=60 * int(zone[:-2]) + int(zone[0] + zone[-2:]),
        author=one_line(author, MAX_SUBJECT),
        subject=as_subject(message.strip().partition("\n")[0]),
        pull_request=squash.pull_request,
        squashed=tuple(map(as_subject, squash.subjects)),
        replaces=tuple(squash.ids),
        **read_marks(author, message)._asdict(),
    )


def as_subject(line: str) -> str:
    return one_line(redact(line[: 5 * MAX_SUBJECT]), MAX_SUBJECT)
