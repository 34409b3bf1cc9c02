"""Finds where one model took over from another. Models that take turns are no change."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from trimtab.core.session import Session
from trimtab.insights.change import Change

STRETCH = 20
STRAYS = 3
"""Sessions of a stretch that may be on the wrong side of the change."""


def model_changes(sessions: Sequence[Session]) -> list[Change]:
    """In the whole fleet, else in one harness, else in one lane."""
    named = [session for session in sessions if session.model]
    if len({session.model for session in named}) < 2:
        return []
    found: list[tuple[str | None, Change]] = []
    for subject, members in _slices(named):
        for index in _takeovers([session.model for session in members]):
            before, first = members[index - STRETCH : index], members[index]
            if any(m == first.model and before[0].time <= c.time <= first.time for m, c in found):
                continue
            [(old, _)] = Counter(session.model for session in before).most_common(1)
            place = "".join(f" in {name}" for name in subject.values())
            title = f"Model{place}: {old} to {first.model}"
            change = Change(title=title, time=first.time, kind="model", subject=subject)
            found.append((first.model, change))
    return [change for _, change in found]


def _slices(sessions: list[Session]) -> Iterator[tuple[dict[str, str], list[Session]]]:
    yield {}, sessions
    for field in ("harness", "category"):
        members = defaultdict(list)
        for session in sessions:
            members[getattr(session, field)].append(session)
        yield from (({field: name}, group) for name, group in members.items() if name)


def _takeovers(models: list[str | None]) -> Iterator[int]:
    def fit(index: int) -> int:
        after, before = models[index : index + STRETCH], models[index - STRETCH : index]
        gained, had = after.count(models[index]), before.count(models[index])
        return gained - had if gained >= STRETCH - STRAYS and had <= STRAYS else 0

    fits = {i: fit(i) for i in range(STRETCH, len(models)) if models[i] != models[i - 1]}
    for index in (index for index, value in fits.items() if value):
        if max(range(index - STRETCH + 1, index + STRETCH), key=lambda i: fits.get(i, 0)) == index:
            yield index
