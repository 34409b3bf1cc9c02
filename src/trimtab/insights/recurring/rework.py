"""Finds things that are repaired, reverted or rewritten in session after session."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from trimtab.core.text import some_of
from trimtab.inputs.bookkeeping import material_of
from trimtab.inputs.tasks.written.labels import words
from trimtab.insights.recurring.evidence import CommitEvidence, History
from trimtab.insights.recurring.grouping import Wording, group_similar, usual_words, wording
from trimtab.insights.recurring.recurrence import Occurrence, Recurrence, in_typical_words, recurs

SAME_REPAIR = 0.5
FEWEST_REVERTS = 2
_SETTLE_IT = "Decide how it should be, say so in the agent's instructions, and add a test for it."
_FIND_THE_CAUSE = (
    "Find why it keeps breaking, fix every place at once, and add a test that guards it."
)
_REPAIR = words(
    r"(?:hot)?fix(?:e[sd])?|repair\w*|restore[sd]?|corrig\w+|arregl\w+|beh[eo]b\w+|исправ\w+",
    "修复|修復|修正|수정",
)
_SCOPE = re.compile(r"^\w+\([^)]*\)!?:")
_REVERT = re.compile(
    r"(?i)^(?:[^:]{0,40}: |\[[^\]]*\] )?(?:revert|roll(?:ed)? ?back|undo|back out)"
)
_MEANT_TO_CHANGE = re.compile(
    r"(?i)version|generated|snapshot|(?:^|/)(?:dist|build)/|(?:^|/)[^.]*$"
)


def find_repairs(history: History) -> Iterator[Recurrence]:
    # Words that many subjects have, such as a prefix, do not say what was repaired.
    counts = Counter(word for commit in history.commits for word in wording(commit.subject))
    usual = {word for word, count in counts.items() if count > max(len(history.commits) / 10, 12)}

    def repaired(commit: CommitEvidence) -> Wording:
        return wording(_REPAIR.sub(" ", _SCOPE.sub("", commit.subject))) - usual

    repairs = [it for it in history.commits if it.by and it.work and _REPAIR.search(it.subject)]
    for family in group_similar(repairs, repaired, SAME_REPAIR):
        [(path, _)] = Counter(path for commit in family for path in commit.work).most_common(1)
        occurrences = [Occurrence.in_commit(commit) for commit in family if path in commit.work]
        if recurs(occurrences):
            title = f"Repaired again and again: {in_typical_words(occurrences)}"
            topic = usual_words(list(map(repaired, family)))
            yield Recurrence("rework", title, occurrences, _FIND_THE_CAUSE, topic=topic)


def find_rewrites(history: History) -> Iterator[Recurrence]:
    by_path: dict[str, list[CommitEvidence]] = defaultdict(list)
    for commit in history.commits:
        for path in commit.work if commit.by else ():
            if material_of(path) != "data" and not _MEANT_TO_CHANGE.search(path):
                by_path[path].append(commit)
    together: dict[tuple[str, ...], tuple[list[CommitEvidence], list[str]]] = {}
    for path, commits in sorted(by_path.items()):
        for found in (_reverted(commits), _rewritten(commits, path)):
            if recurs(map(Occurrence.in_commit, found)):
                together.setdefault(tuple(it.id for it in found), (found, []))[1].append(path)
                break
    for commits, paths in together.values():
        title = f"Rewritten or reverted again and again: {some_of(paths)}"
        yield Recurrence("rework", title, list(map(Occurrence.in_commit, commits)), _SETTLE_IT)


def _reverted(commits: Sequence[CommitEvidence]) -> list[CommitEvidence]:
    """Each revert, and the change before it."""
    reverts = [at for at, commit in enumerate(commits) if _REVERT.match(commit.subject)]
    undone = sorted({*reverts, *(at - 1 for at in reverts if at)})
    return [commits[at] for at in undone] if len(reverts) >= FEWEST_REVERTS else []


def _rewritten(commits: Sequence[CommitEvidence], path: str) -> list[CommitEvidence]:
    """The commits that rewrote this source file. Rewritten prose is usually a generated report."""
    return [it for it in commits if path in it.rewritten and material_of(path) == "source"]
