"""Two names for one kind of work split its evidence over two lanes."""

from collections.abc import Iterator
from difflib import SequenceMatcher

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import Fleet
from trimtab.taxonomy import ALIASES, CATEGORIES, LANES
from trimtab.text import plural

_ALIKE = 0.85
_MOST_NAMES = 40
_ENDINGS = ("s", "ing", "ed", "-work", "-task", "-tasks", "-session")


@check
def lookalike_category(fleet: Fleet) -> Iterator[Finding]:
    """A category that is not in the taxonomy looks like another name for one that is."""
    settings = fleet.settings.categories
    configured = [name for lane in settings.lanes if (name := settings.canonical(lane))]
    meaning = {name: name for name in (*LANES, *configured)} | ALIASES | settings.aliases
    counts = np.bincount(fleet.category.codes)
    for code in np.argsort(-counts, kind="stable")[:_MOST_NAMES].tolist():
        name = fleet.category.names[code]
        if not name or name in CATEGORIES or name in meaning or name in meaning.values():
            continue
        twin = next((lane for known, lane in meaning.items() if _alike(name, known)), None)
        if twin is None:
            meaning[name] = name  # The commoner spelling of the user's own lane stands.
            continue
        yield Finding(
            "measurement",
            {"category": name},
            np.flatnonzero(fleet.category.codes == code),
            f"Category “{name}” ({plural(int(counts[code]), 'session')}) is a lane of its own, "
            f"but looks like another name for “{twin}”.",
            f'If it is, add `"{name}" = "{twin}"` under `[categories.aliases]`.',
        )


def _alike(name: str, known: str) -> bool:
    if any(name in (known + end, known.removesuffix("e") + end) for end in _ENDINGS):
        return True
    if [c for c in name if c.isdigit()] != [c for c in known if c.isdigit()]:
        return False  # `phase-1` and `phase-2` differ on purpose.
    matcher = SequenceMatcher(None, name, known)
    return matcher.quick_ratio() >= _ALIKE and matcher.ratio() >= _ALIKE - 0.03
