"""The types that define a warning check.

A check is a list of rules. A rule selects sessions and runs a detector on them. The detector
returns hits, and a hit that the rule confirms becomes a finding. A hit's subject names the group of
sessions concerned, such as `{"model": "opus"}`, and is empty for the whole fleet.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from trimtab.alerts.fleet import Fleet
from trimtab.alerts.statistics import Mask, Rows
from trimtab.recommendation import AlertKind


class Layer(IntEnum):
    """Where a check looks for a fault.

    Layers run in order, and a check normally skips sessions whose grades a lower layer withheld.
    """

    LAUNCH = 0
    JUDGE = 1
    GRADER = 2
    WORK = 3
    LABELS = 4
    """These findings are not about quality, so they are never merged with other findings."""


class Effect(IntEnum):
    NOTE = 0
    DISPUTE = 1
    """Either the grader broke or the work changed. The grades still count until that is settled."""
    WITHHOLD = 2
    """The grades stop counting towards the advice.

    This needs positive evidence that the grading is broken. A count of output is not enough.
    """


class Specificity(IntEnum):
    """If two checks find the same sessions, only the more specific one is shown."""

    STATE = 0
    SYMPTOM = 1
    PATTERN = 2
    CAUSE = 3


@dataclass(frozen=True, slots=True)
class Hit:
    """A group of sessions in which a detector found a problem."""

    subject: dict[str, str]
    flagged: Rows
    """The sessions that show the problem, in order. Never empty."""
    span: Rows
    """All of the group's sessions that were examined while the problem lasted."""
    control: Rows = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    """The sessions that the detector compared these with, if any."""
    facts: Mapping[str, object] = field(default_factory=dict)
    """Extra values for the rule's message."""
    standing: bool = False
    """Whether to keep showing the alert however old its sessions are."""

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
    """The alert's message: a format string using the hit's facts and those of `watch._format`."""
    action: str
    effect: Effect | Callable[[Fleet, Hit], Effect] = Effect.NOTE
    only_if: Callable[[Fleet, Hit], bool] = lambda _fleet, _hit: True
    concerns: Callable[[Fleet, Hit], Rows] = flagged
    facts: Callable[[Fleet, Hit], Mapping[str, object]] = lambda _fleet, _hit: {}
    kind: AlertKind = "measurement"
    voids_scores: bool = False
    """Whether checks in higher layers should ignore the judge's scores for these sessions."""


@dataclass(frozen=True, slots=True)
class WarningCheck:
    name: str
    description: str
    layer: Layer
    rules: tuple[Rule, ...]
    specificity: Specificity = Specificity.PATTERN
    fewest: int = 3
    """The fewest sessions that a rule needs to examine. With fewer, the rule is skipped."""
    sees_withheld: bool = False
    """Whether to include sessions with withheld grades, for a check on what sessions did."""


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
    """Whether this was a dispute in which the owner or the judge found the grades to be wrong."""
