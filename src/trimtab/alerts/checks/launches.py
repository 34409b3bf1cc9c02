"""Checks for sessions that failed to start, stopped being launched, or have the wrong time.

A scan is a session that looks for something to do. In names here, a lane is a category.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trimtab.alerts.check import (
    Confirm,
    Effect,
    Hit,
    Layer,
    Rule,
    Specificity,
    WarningCheck,
    everyone,
)
from trimtab.alerts.detectors.clusters import Clusters
from trimtab.alerts.fleet import BACKENDS, DAY, FLEET, HOUR, Fleet
from trimtab.alerts.statistics import Mask, Rows, Values, known, mean
from trimtab.core.taxonomy import NOT_LANES
from trimtab.core.text import plural

_PATCHY, _IN_A_ROW, _UNMARKED = (0.02, 0.3), (0.01, 0.5), (0.06, 0.45)
_EMPTY_SHARE_OF_INSTANT = 1 / 3
_DENSE_ROWS, _DENSE_SECONDS, _PAUSE_SECONDS, _LOOP_SECONDS = 30, 14, 300, 0.001
_SETTLED_FROM, _MOST_AT_ONCE = 100, 10
_REGULAR_FROM, _LONGEST_PAUSES, _RESTS_BELOW = 15, 3, 0.1
_WEEK, _WORKING_WEEK, _FIRST_MONDAY = 7 * DAY, 5 * DAY, 4 * DAY
_MEND_BACKEND = "Check the provider's status, and your quota and credentials."


def _imports(fleet: Fleet, among: Mask, _: Confirm) -> Iterator[Hit]:
    stamped = np.flatnonzero(among)
    times = fleet.time[stamped]
    ends = np.searchsorted(times, times + _DENSE_SECONDS, side="right")
    starts = np.flatnonzero(ends - np.arange(len(times)) >= _DENSE_ROWS)
    groups = np.split(starts, np.flatnonzero(np.diff(times[starts]) > _PAUSE_SECONDS) + 1)
    for rows in (stamped[group[0] : ends[group[-1]]] for group in groups if len(group)):
        seconds, durations = np.ptp(fleet.time[rows]), known(fleet.duration[rows])
        bare = np.isnan(fleet.column("recorded_grade")[rows]).sum()
        unsorted = fleet.has("category", *NOT_LANES)[rows].sum()
        in_a_loop = 0 < np.median(np.diff(fleet.time[rows])) < _LOOP_SECONDS
        # Rule out parallel launches, which are also close together. They come in smaller batches,
        # have complete records, are slower than an import loop, and happen regularly.
        if (
            len(rows) >= fleet.limits.import_rows
            or (len(groups) == 1 and rows[0] >= _SETTLED_FROM and seconds > 0)
            or min(bare, unsorted) > len(rows) / 2
            or (in_a_loop and len(rows) >= 2 * _DENSE_ROWS)
        ) and (not len(durations) or durations.sum() > _MOST_AT_ONCE * seconds):
            within = plural(max(round(seconds), 1), "second")
            yield Hit({}, rows, rows, facts={"within": within, "bare": bare, "unsorted": unsorted})


def _silences(fleet: Fleet, among: Mask, _: Confirm) -> Iterator[Hit]:
    """Find the whole fleet silent up to now, or one harness silent while others kept running."""
    for subject, rows in fleet.slices((*FLEET, ("harness",)), among):
        end = fleet.latest if subject else fleet.now.timestamp()
        pauses = np.diff(_working_time(fleet, np.r_[fleet.time[rows], end])) / HOUR
        hours, longest = (end - fleet.time[rows[-1]]) / HOUR, pauses[:-1].max()
        others_since, share = fleet.size - 1 - rows[-1], len(rows) / (rows[-1] + 2)
        if (
            len(rows) >= _REGULAR_FROM
            and pauses[-1] >= max(fleet.limits.silence_hours, _LONGEST_PAUSES * longest)
            and hours * HOUR <= fleet.settings.steering.stale_days * DAY
            and (
                -others_since * math.log1p(-share) >= fleet.limits.evidence
                if subject
                # The fleet must have run for longer than it has now been silent.
                else pauses[:-1].sum() >= max(pauses[-1], _LONGEST_PAUSES * DAY / HOUR)
            )
        ):
            who = f"The harness {subject['harness']}" if subject else "This workspace"
            facts = {"who": who, "hours": hours, "longest": longest}
            yield Hit(subject, rows[-1:], rows[-1:], facts=facts, standing=True)


def _working_time(fleet: Fleet, times: Values) -> Values:
    """`times` on a clock that skips weekends, or unchanged if these sessions run at weekends."""
    offset = fleet.now.astimezone(fleet.settings.inputs.zone).utcoffset()
    weeks, into = np.divmod(
        times + (offset.total_seconds() if offset else 0) - _FIRST_MONDAY, _WEEK
    )
    if (into[:-1] >= _WORKING_WEEK).mean() >= _RESTS_BELOW:
        return times
    return np.asarray(weeks * _WORKING_WEEK + np.minimum(into, _WORKING_WEEK))


def _launched(fleet: Fleet) -> Mask:
    """The sessions that could show a failed launch: uncancelled, with a record or transcript."""
    cancelled = [
        bool(s.ungraded_reason) and "cancelled before" in "".join(s.grade_reasons)
        for s in fleet.sessions
    ]
    return np.asarray(
        (fleet.flag("has_record") | fleet.flag("transcript_path")) & ~np.array(cancelled)
    )


def _idle(fleet: Fleet) -> Mask:
    worked = fleet.shipped | (fleet.grade > fleet.grading.restraint)
    return ~worked & ~fleet.has("ungraded_reason", "outage", "refused", "answered")


def _instant(fleet: Fleet) -> Mask:
    limit = fleet.limits.instant_seconds
    instant = fleet.duration <= np.where(fleet.failed, limit, _EMPTY_SHARE_OF_INSTANT * limit)
    # If most real work is just as quick, a short duration is no evidence of failure.
    return instant & (not mean(instant[~_idle(fleet) & fleet.graded]) > 0.5)


def _may_have_died(fleet: Fleet) -> Mask:
    """The sessions that did no work and ended at once, or that failed with no sign of work.

    A failed launch need not be quick, because a harness may retry or hang.
    """
    was_no_scan = fleet.failed | fleet.has("kind", "dead") | ~fleet.may_rest
    early = (fleet.duration <= mean(fleet.duration[fleet.shipped]) / 2) & np.isnan(fleet.calls)
    gave_up = fleet.failed & (early | (fleet.calls == 0))
    return np.asarray(
        _idle(fleet) & ((_instant(fleet) & was_no_scan & ~fleet.is_a_logged_run) | gave_up)
    )


def _died(fleet: Fleet) -> Mask:
    """The failed sessions from `_may_have_died` with no sign that the model ever replied."""
    replied = (fleet.calls > 0) | (fleet.column("tokens") > 0)
    is_plain = _instant(fleet) | (fleet.calls == 0)
    return np.asarray(_may_have_died(fleet) & fleet.failed & is_plain & ~replied)


def _crosses_lanes(fleet: Fleet, hit: Hit) -> bool:
    """Whether the failures are spread across categories, as they would be in an outage.

    One category is enough if the hit names a harness or model that ran no other.
    """
    lanes = fleet.count_lanes
    return lanes(hit.flagged) > 1 or (lanes(hit.span) == 1 and bool(hit.subject))


def _with_ragged_edges(fleet: Fleet, hit: Hit) -> Rows:
    near = fleet.during(hit.flagged, fleet.settings.steering.window)
    return np.flatnonzero(_died(fleet) & fleet.matching(hit.subject) & near)


def _also_without_monitoring(rule: Rule) -> tuple[Rule, Rule]:
    """The rule, and a copy of it that ignores monitoring sessions.

    Frequent monitoring sessions that still succeed could otherwise hide the launches that fail.
    """
    says = rule.says.replace("{tally}", "{tally} outside monitoring")
    return rule, replace(
        rule, among=lambda f: rule.among(f) & ~f.has("category", "monitoring"), says=says
    )


CHECKS = (
    WarningCheck("bulk_import",
        "Alerts if many records have the same time, so that their order is unknown.",
        Layer.LAUNCH, specificity=Specificity.CAUSE, fewest=_DENSE_ROWS, rules=(Rule(
            # A date without a time of day is coarse, not wrong.
            lambda f: f.has("time_source", "record") & (f.time % DAY > 0), _imports,
            "{flagged} look like a bulk import: their times are all within {within}. {bare:,} have "
            "no "
            "grade of their own and {unsorted:,} have no category. Their order says nothing about "
            "recent work.",
            "Give each record its `start_time`, or point Trimtab at the transcripts.",
            Effect.WITHHOLD),)),
    WarningCheck("refused_launches",
        "Alerts if many sessions refuse to start, as when too many run at once.",
        Layer.LAUNCH, rules=(Rule(
            lambda f: f.flag("has_record"),
            Clusters(lambda f: f.has("ungraded_reason", "refused"), [_PATCHY], BACKENDS),
            "{tally} were refused at launch ({share}). They are not failures, and have no grade.",
            "Launch less often, or raise the limit that turns them away.",
            Effect.WITHHOLD, kind="operational"),)),
    WarningCheck("outage",
        "Alerts if a model's provider reports errors, or sessions keep ending before they start "
        "work.",
        Layer.LAUNCH, rules=(
            *_also_without_monitoring(Rule(
                _launched,
                Clusters(lambda f: f.has("ungraded_reason", "outage"),
                    [_PATCHY, _IN_A_ROW], BACKENDS),
                "{tally} never got to work, because the launch or the provider failed.",
                _MEND_BACKEND, Effect.WITHHOLD, kind="operational")),
            *_also_without_monitoring(Rule(
                lambda f: f.duration >= 0, Clusters(_died, [_UNMARKED], BACKENDS),
                "{tally} failed before any tool call. That looks like an outage, not poor work.",
                _MEND_BACKEND, Effect.WITHHOLD, _crosses_lanes, _with_ragged_edges,
                kind="operational")),
            Rule(
                # Skip quick, empty scans: each could be a healthy session or a failed launch.
                lambda f: (f.duration >= 0) & (_may_have_died(f) | ~(_idle(f) & _instant(f))),
                Clusters(_may_have_died, [_UNMARKED], BACKENDS),
                "{tally} ended with nothing done. That may be an outage.",
                _MEND_BACKEND, Effect.DISPUTE, _crosses_lanes, kind="operational"))),
    WarningCheck("silent_harness",
        "Alerts if a harness that ran regularly has stopped, or if all have.",
        Layer.LABELS, fewest=_REGULAR_FROM, sees_withheld=True, rules=(Rule(
            everyone, _silences,
            "{who} has recorded nothing for {hours:,.0f} hours. On the days that it runs, it "
            "never paused for more than {longest:,.1f} hours.",
            "Check its scheduler, its credentials and whatever writes its records.",
            kind="operational"),)),
)  # fmt: skip
