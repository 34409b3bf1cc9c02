"""Files that are rewritten or reverted in session after session."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from trimtab.grading.output import some_of
from trimtab.inputs.bookkeeping import material_of
from trimtab.insights.recurring.account import Account, Edit
from trimtab.insights.recurring.recurrence import Recurrence, Sighting, group_alike, recurs

Rewrites = Collection[tuple[str, str]]
"""Each commit and path where it replaced `REPLACED` of the file's lines, or more."""
REPLACED = 0.5
FEWEST_REVERTS = 2
_ACTION = "Settle how it should be, say so in the agent's instructions, and pin that with a test."
_REVERT = re.compile(
    r"(?i)^(?:[^:]{0,40}: |\[[^\]]*\] )?(?:revert|roll(?:ed)? ?back|undo|back out)"
)
_MEANT_TO_CHANGE = re.compile(
    r"(?i)version|generated|snapshot|(?:^|/)(?:dist|build)/|(?:^|/)[^.]*$"
)


def find_rework(accounts: Sequence[Account], rewrites: Rewrites) -> Iterator[Recurrence]:
    credited: set[Edit] = set()  # A commit that a batch of sessions share is one change.
    history: dict[str, list[tuple[Account, Edit]]] = defaultdict(list)
    for account in accounts:
        for edit in account.edits:
            is_meant = material_of(edit.path) == "data" or _MEANT_TO_CHANGE.search(edit.path)
            if not is_meant and edit not in credited:
                credited.add(edit)
                history[edit.path].append((account, edit))
    found = {
        path: sightings
        for path, edits in sorted(history.items())
        if len(edits) > FEWEST_REVERTS
        and (sightings := _reverted(edits) or _rewritten(edits, rewrites))
    }

    def go_together(one: str, other: str) -> bool:
        return {s.text for s in found[one]} == {s.text for s in found[other]}

    for paths in group_alike(list(found), go_together):
        title = f"Rewritten or reverted again and again: {some_of(paths)}"
        yield Recurrence("rework", title, found[paths[0]], _ACTION)


def _reverted(edits: Sequence[tuple[Account, Edit]]) -> list[Sighting]:
    """Each revert, and the change before it."""
    reverts = [i for i, (_, edit) in enumerate(edits) if _REVERT.match(edit.subject)]
    undone = sorted({*reverts, *(i - 1 for i in reverts if i)})
    sightings = [_sighting(*edits[i]) for i in undone]
    return sightings if len(reverts) >= FEWEST_REVERTS and recurs(sightings) else []


def _rewritten(edits: Sequence[tuple[Account, Edit]], rewrites: Rewrites) -> list[Sighting]:
    """Source only: prose that is replaced whole is mostly a report, made anew on purpose."""
    large = [_sighting(by, edit) for by, edit in edits if (edit.commit, edit.path) in rewrites]
    return large if recurs(large) and material_of(edits[0][1].path) == "source" else []


def _sighting(account: Account, edit: Edit) -> Sighting:
    return Sighting(account, f"{edit.commit[:7]} {edit.subject}".strip())
