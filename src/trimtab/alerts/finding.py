"""What a check is, and what it reports."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from trimtab.alerts.fleet import Fleet, Rows
from trimtab.recommendation import AlertKind


@dataclass(frozen=True, slots=True)
class Finding:
    kind: AlertKind
    subject: dict[str, str]
    rows: Rows
    """The sessions concerned, in order. Never empty."""
    message: str
    action: str
    set_aside: bool = False
    """Their grades cannot be trusted. Only for `measurement` and `operational` findings."""
    disputed: bool = False
    voids_scores: bool = False
    """Their judge's scores are no evidence for later checks."""
    standing: bool = False
    """It holds now, however old its sessions are."""


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    description: str
    find: Callable[[Fleet], Iterable[Finding]]


def check(find: Callable[[Fleet], Iterable[Finding]]) -> Check:
    """Make a check of a function: named after it, and described by its docstring's first line."""
    return Check(find.__name__, (find.__doc__ or "").partition("\n")[0], find)
