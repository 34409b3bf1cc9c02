"""Finds the personas, workers and jobs that put their names in their commits' subjects."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from trimtab.inputs.agent_names import FEWEST_USES, is_a_name, without_run_id
from trimtab.inputs.bookkeeping import material_of
from trimtab.inputs.git.clues import MINUTE, Revision, index
from trimtab.inputs.git.rhythm import scheduled_runs
from trimtab.inputs.git.subjects import after_a_number, beside_a_time, prefix_of

SAME_SITTING = 10 * MINUTE
ALONE_SHARE = 0.4
"""This share of a name's commits must have no other prefix nearby for the name to be a job's.

Prefixes that are mixed within one session are topics, not jobs.
"""

_KIND_OF_CHANGE = re.compile(
    r"(?i)(?:feat(?:ure)?|(?:bug|hot)?fix(?:up)?|docs?|chore|tests?|refactor|perf|style|build|ci"
    r"|revert|wip|deps|release|security|clean-?up|merge|skip ci|state|tasks?|operator|owner|human)"
    r"|(?:update|add|remove|fix)\b.*"
)
_SAYS_JOB = re.compile(r"(?i)(?<![a-z])(?:agent|worker|bot|cron|job)(?![a-z])")
_MERGED_FROM = re.compile(r"Merge (?:pull request #\d+ from [\w.-]+/|branch ')([^\W\d_]+)[/_-]")
_DEFINITION = re.compile(
    r"(?:(?:^|[/.])(?:agents|personas|workers|roles|jobs|skills)/|^\.[\w-]+/(?=[\w-]+\.md$))"
    r"([\w-]+)"
)

Labels = Mapping[Revision, str | None]


def defined_jobs(work: Sequence[Revision]) -> set[str]:
    """The job names that files define, such as `agents/scout.md` or `.jules/bolt.md`."""
    paths = {path for commit in work for path in commit.paths}
    return {name.casefold() for path in paths for name in _DEFINITION.findall(path)}


def name_jobs(work: Sequence[Revision], defined: Collection[str]) -> None:
    """Set `job` on one author's commits (oldest first). Later, more reliable rules override."""
    prefixes = {commit: prefix_of(commit.subject) for commit in work}
    bracketed, words, scopes = ({c: it[n] for c, it in prefixes.items()} for n in range(3))
    timed = {commit: beside_a_time(commit.subject) for commit in work if not scopes[commit]}
    named = {
        name: commits
        for name, commits in _recurring(words).items()
        if name.casefold() in defined or (_SAYS_JOB.search(name) and not _is_code(name, commits))
    }
    of_a_job = {c: scope for c, scope in scopes.items() if _SAYS_JOB.fullmatch(words[c] or "")}
    for jobs in (
        _routines(timed),
        _routines(scopes),
        _routines(words) | _roster(words) | named,
        _recurring(bracketed),
        _recurring(of_a_job),
        _roster({commit: after_a_number(commit.subject) for commit in work}),
    ):
        for name, commits in jobs.items():
            for commit in commits:
                commit.job = name.rpartition("/")[2]


def name_jobs_by_branch(history: Sequence[Revision], defined: Collection[str]) -> None:
    """Name the job of commits that were merged from a branch such as `bolt/faster-parser`.

    The branch must begin with the name of a `defined` job. A name from the subject is kept.
    """
    spelling = {commit.job.casefold(): commit.job for commit in history if commit.job}
    names = {
        merge.merged: spelling.get(name, name)
        for merge in history
        if merge.merged and (found := _MERGED_FROM.match(merge.subject))
        if (name := found[1].casefold()) in defined and not _KIND_OF_CHANGE.fullmatch(name)
    }
    for commit in history:
        commit.job = commit.job or names.get(commit.branch or "")


def _is_code(name: str, commits: Sequence[Revision]) -> bool:
    """Whether the prefix names code, as `worker:` does on commits that mostly change `worker/`."""
    folder = f"/{name.casefold()}/"
    inside = [[path for path in it.paths if folder in f"/{path.casefold()}"] for it in commits]
    has_source = any(material_of(path) == "source" for paths in inside for path in paths)
    return has_source and 2 * sum(map(bool, inside)) > len(commits)


def _routines(labels: Labels) -> dict[str, list[Revision]]:
    """Names whose commits mostly come from a template, or on a schedule of their own."""

    def regular(commits: list[Revision]) -> set[Revision]:
        return {commit for commit in commits if commit.template}.union(*scheduled_runs(commits))

    return {name: it for name, it in _alone(labels).items() if 2 * len(regular(it)) > len(it)}


def _roster(labels: Labels) -> dict[str, list[Revision]]:
    """The names, with their commits, if several together label most of an author's commits."""
    names = {name: commits for name, commits in _alone(labels).items() if " " not in name}
    return names if len(names) > 1 and 2 * sum(map(len, names.values())) > len(labels) else {}


def _alone(labels: Labels) -> dict[str, list[Revision]]:
    mixed = set(_beside_another(labels))
    return {
        name: commits
        for name, commits in _recurring(labels).items()
        if sum(commit not in mixed for commit in commits) >= ALONE_SHARE * len(commits)
    }


def _beside_another(labels: Labels) -> Iterator[Revision]:
    for one, other in pairwise(commit for commit, label in labels.items() if label):
        is_another = without_run_id(labels[one] or "") != without_run_id(labels[other] or "")
        if is_another and other.time - one.time <= SAME_SITTING:
            yield from (one, other)


def _recurring(labels: Labels) -> dict[str, list[Revision]]:
    """Group the commits by name, keeping the names that recur and could be a job's.

    A recurring `worker-3` is a name, but `worker-a3f9` becomes `worker` if `a3f9` is a run's id.
    """
    uses = Counter(labels.values())
    names = (
        (label if uses[label] >= FEWEST_USES and not c.ids else without_run_id(label), c)
        for c, label in labels.items()
        if label
    )
    return {
        name: commits
        for name, commits in index(names).items()
        if len(commits) >= FEWEST_USES and _may_name_a_job(name, commits[0])
    }


def _may_name_a_job(name: str, example: Revision) -> bool:
    is_a_series = name.casefold() in example.ids and not _SAYS_JOB.search(name)  # As in `[US-3]`.
    return is_a_name(name) and not (is_a_series or _KIND_OF_CHANGE.fullmatch(name))
