"""What a session's commits say of who did it, and of what was done."""

from collections import Counter
from collections.abc import Sequence

from trimtab.inputs.bookkeeping import is_upkeep, material_of
from trimtab.inputs.git.authors import has_machine_name
from trimtab.inputs.git.clues import Revision
from trimtab.inputs.git.marks import harness_of


class Naming:
    def __init__(self, history: Sequence[Revision]) -> None:
        authors = {c.author for c in history if c.by_agent and not c.is_automatic}
        self._machines = {it for it in authors if has_machine_name(it) or harness_of(it)}

    def agent(self, commits: Sequence[Revision]) -> str | None:
        """The job in their subjects, or else their author if that is no person."""
        if jobs := Counter(commit.job for commit in commits if commit.job):
            return jobs.most_common(1)[0][0]
        first = commits[0]
        # A harness's own name says nothing more, unless it tells two agents apart.
        is_telling = len(self._machines) > 1 or not harness_of(first.author)
        name = first.author.partition(" <")[0].removesuffix("[bot]")
        return name if first.author in self._machines and is_telling else None

    @staticmethod
    def headline(commits: Sequence[Revision]) -> str | None:
        """The subject of the largest commit that has words of its own."""
        worded = [c for c in commits if not (c.template or c.is_automatic or is_upkeep(c.subject))]
        return max(worded, key=_size).subject if worded else None


def _size(commit: Revision) -> tuple[bool, int, int]:
    has_source = any(material_of(path) == "source" for path in commit.paths)
    return has_source, sum(commit.lines), len(commit.paths)
