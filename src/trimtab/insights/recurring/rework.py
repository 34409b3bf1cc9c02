"""Files that are rewritten or reverted in session after session."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from trimtab.core.text import some_of
from trimtab.inputs.bookkeeping import material_of
from trimtab.insights.recurring.evidence import Edit, SessionEvidence
from trimtab.insights.recurring.recurrence import Occurrence, Recurrence, group_similar, recurs

Rewrites = Collection[tuple[str, str]]
"""The (commit, path) pairs in which at least `REPLACED` of the file's lines were replaced."""
REPLACED = 0.5
FEWEST_REVERTS = 2
_ACTION = "Settle how it should be, say so in the agent's instructions, and pin that with a test."
_REVERT = re.compile(
    r"(?i)^(?:[^:]{0,40}: |\[[^\]]*\] )?(?:revert|roll(?:ed)? ?back|undo|back out)"
)
_MEANT_TO_CHANGE = re.compile(
    r"(?i)version|generated|snapshot|(?:^|/)(?:dist|build)/|(?:^|/)[^.]*$"
)


def find_rework(history: Sequence[SessionEvidence], rewrites: Rewrites) -> Iterator[Recurrence]:
    credited: set[Edit] = set()  # A commit that a batch of sessions share is one change.
    by_path: dict[str, list[tuple[SessionEvidence, Edit]]] = defaultdict(list)
    for evidence in history:
        for edit in evidence.edits:
            is_meant = material_of(edit.path) == "data" or _MEANT_TO_CHANGE.search(edit.path)
            if not is_meant and edit not in credited:
                credited.add(edit)
                by_path[edit.path].append((evidence, edit))
    found = {
        path: occurrences
        for path, edits in sorted(by_path.items())
        if len(edits) > FEWEST_REVERTS
        and (occurrences := _reverted(edits) or _rewritten(edits, rewrites))
    }

    def go_together(one: str, other: str) -> bool:
        return {s.text for s in found[one]} == {s.text for s in found[other]}

    for paths in group_similar(list(found), go_together):
        title = f"Rewritten or reverted again and again: {some_of(paths)}"
        yield Recurrence("rework", title, found[paths[0]], _ACTION)


def _reverted(edits: Sequence[tuple[SessionEvidence, Edit]]) -> list[Occurrence]:
    """Each revert, and the change before it."""
    reverts = [i for i, (_, edit) in enumerate(edits) if _REVERT.match(edit.subject)]
    undone = sorted({*reverts, *(i - 1 for i in reverts if i)})
    occurrences = [_occurrence(*edits[i]) for i in undone]
    return occurrences if len(reverts) >= FEWEST_REVERTS and recurs(occurrences) else []


def _rewritten(
    edits: Sequence[tuple[SessionEvidence, Edit]], rewrites: Rewrites
) -> list[Occurrence]:
    """Only source files count. Prose that is replaced whole is usually a regenerated report."""
    large = [_occurrence(by, edit) for by, edit in edits if (edit.commit, edit.path) in rewrites]
    return large if recurs(large) and material_of(edits[0][1].path) == "source" else []


def _occurrence(evidence: SessionEvidence, edit: Edit) -> Occurrence:
    return Occurrence(evidence, f"{edit.commit[:7]} {edit.subject}".strip())
