"""What a check is: rules that say which sessions to examine, how, and what follows."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from trimtab.alerts.fleet import Fleet
from trimtab.alerts.statistics import Mask, Rows
from trimtab.recommendation import AlertKind


class Layer(IntEnum):
    """What a check suspects. It sees nothing that a lower layer has withheld."""

    LAUNCH = 0
    JUDGE = 1
    GRADER = 2
    WORK = 3
    LABELS = 4
    """These findings are not about quality, so they are never merged with other findings."""


class Effect(IntEnum):
    NOTE = 0
    DISPUTE = 1
    """A broken grader and a real change both fit. The grades steer until that is settled."""
    WITHHOLD = 2
    """Needs positive evidence that the grading is broken. A count of output is not enough."""


class Specificity(IntEnum):
    """If two checks find the same sessions, only the more specific one is shown."""

    STATE = 0
    SYMPTOM = 1
    PATTERN = 2
    CAUSE = 3


@dataclass(frozen=True, slots=True)
class Hit:
    """Where a detector found something."""

    subject: dict[str, str]
    flagged: Rows
    """The sessions that show it, in order. Never empty."""
    span: Rows
    """All that were examined in that slice while it lasted."""
    control: Rows = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    """The sessions that these stand out from, if the detector compared."""
    facts: Mapping[str, object] = field(default_factory=dict)
    """Further fields for the rule's wording."""
    standing: bool = False
    """It is current, however old its sessions are."""

    @property
    def share(self) -> float:
        return len(self.flagged) / len(self.span)


Predicate = Callable[[Fleet], Mask]
Confirm = Callable[[Hit], bool]
Detector = Callable[[Fleet, Mask, Confirm], Iterable[Hit]]


def flagged(_: Fleet, hit: Hit) -> Rows:
    return hit.flagged


def span(_: Fleet, hit: Hit) -> Rows:
    return hit.span


def everyone(fleet: Fleet) -> Mask:
    return np.ones(fleet.size, dtype=bool)


@dataclass(frozen=True, slots=True)
class Rule:
    among: Predicate
    """The sessions to examine."""
    detect: Detector
    says: str
    """A format string over the hit's facts, and the fields that `watch._format` adds."""
    action: str
    effect: Effect | Callable[[Fleet, Hit], Effect] = Effect.NOTE
    only_if: Callable[[Fleet, Hit], bool] = lambda _fleet, _hit: True
    concerns: Callable[[Fleet, Hit], Rows] = flagged
    facts: Callable[[Fleet, Hit], Mapping[str, object]] = lambda _fleet, _hit: {}
    kind: AlertKind = "measurement"
    voids_scores: bool = False
    """Checks in higher layers ignore the judge's scores for these sessions."""


@dataclass(frozen=True, slots=True)
class WarningCheck:
    name: str
    description: str
    layer: Layer
    rules: tuple[Rule, ...]
    specificity: Specificity = Specificity.PATTERN
    fewest: int = 3
    """With fewer sessions to examine, it is not applicable."""
    sees_withheld: bool = False
    """It examines what sessions did, so it includes those whose grades are withheld."""


@dataclass(frozen=True, slots=True)
class Finding:
    check: WarningCheck
    rule: Rule
    hit: Hit
    rows: Rows
    """The sessions that the effect applies to."""
    effect: Effect
    message: str
    accepted: bool = False
    settled: bool = False
    """It was a dispute, and the operator or the judge found against the grader."""
