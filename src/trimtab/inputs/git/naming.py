"""What a session's commits say of who did it, and of what was done."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from trimtab.inputs.bookkeeping import is_upkeep, material_of
from trimtab.inputs.git.authors import has_machine_name
from trimtab.inputs.git.clues import Revision
from trimtab.inputs.git.marks import harness_of
from trimtab.inputs.git.subjects import without_run_tag


class Names(NamedTuple):
    job: str | None = None
    author: str | None = None
    """Given only if it is an agent's own name."""
    headline: str | None = None
    """The subject of its largest commit that has words of its own."""


def telling_authors(history: Sequence[Revision]) -> set[str]:
    """Agents' own names in git. A harness's says nothing new, unless it tells two agents apart."""
    authors = {commit.author for commit in history if commit.by_agent and not commit.is_automatic}
    machines = {author for author in authors if has_machine_name(author) or harness_of(author)}
    return {author for author in machines if len(machines) > 1 or not harness_of(author)}


def names_of(commits: Sequence[Revision], authors: Collection[str]) -> Names:
    jobs = Counter(commit.job for commit in commits if commit.job)
    own = (commit.author.partition(" <")[0] for commit in commits if commit.author in authors)
    worded = [c for c in commits if not (c.template or c.is_automatic or is_upkeep(c.subject))]
    return Names(
        job=jobs.most_common(1)[0][0] if jobs else None,
        author=next(own, "").removesuffix("[bot]") or None,
        headline=without_run_tag(max(worded, key=_size).subject) if worded else None,
    )


def _size(commit: Revision) -> tuple[bool, int, int]:
    has_source = any(material_of(path) == "source" for path in commit.paths)
    return has_source, sum(commit.lines), len(commit.paths)
