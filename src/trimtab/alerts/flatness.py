"""Graders and judges that give the same answer whatever they are shown."""

from collections.abc import Iterable, Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import BACKENDS, FLEET, WORK, Fleet, Grouping, Mask, Rows, Slice, Values
from trimtab.alerts.search import sessions_in
from trimtab.alerts.shares import excesses
from trimtab.alerts.statistics import commonest, episodes, flag_steps, known

_REPEAT_RATES = (0.4, 0.9)
_SAME_SCORE, _SAME_GRADE = 0.025, 0.0005
_FLAT_GRADES_FROM = 40
_SATURATED_SHARE = 0.75
_VARIED_SPREAD = 0.05
_SPIKE_FROM, _FINE_SCALE, _NEARBY = 12, 0.15, 0.1


@check
def flat_judge(fleet: Fleet) -> Iterator[Finding]:
    """A judge gives nearly every session the same score."""
    judged = ~np.isnan(fleet.score) & fleet.unexplained
    for run in _runs(fleet, fleet.score, _SAME_SCORE, judged, [("judge",), *FLEET]):
        rows = run.rows
        base = known(fleet.base[rows])
        if not _evidence_varies(fleet, rows) and not (len(base) and base.std() >= _VARIED_SPREAD):
            continue
        yield Finding(
            "measurement",
            run.subject,
            rows,
            f"The judge scored {len(rows):,} {sessions_in(run.subject)} almost alike, at about "
            f"{np.median(fleet.score[rows]):.2f}, though their work differs.",
            "Use a stronger judge, check that it is shown the session, or turn it off.",
            set_aside=bool(fleet.score_in_grade[rows].mean() > 0.5),
            voids_scores=True,
        )


@check
def flat_grades(fleet: Fleet) -> Iterator[Finding]:
    """Recorded grades are stuck on one value, or have begun to pile up on one."""
    grading = fleet.settings.grading
    # Empty sessions rightly share a rung.
    rightly_low = ~fleet.kind.among("output", None) & (fleet.grade < grading.small_output)
    among = fleet.recorded & fleet.graded & fleet.unexplained
    unreported = among & (~rightly_low | _dead_but_busy(fleet)) & ~fleet.failed
    among &= ~rightly_low
    for run in _runs(fleet, fleet.grade, _SAME_GRADE, among, WORK):
        rows = run.rows
        if len(rows) < _FLAT_GRADES_FROM:
            continue
        value, share = commonest(fleet.grade[rows])
        scores = known(fleet.score[rows])
        varies = _evidence_varies(fleet, rows) or (len(scores) and scores.std() >= _VARIED_SPREAD)
        lanes = fleet.category.distinct(rows)
        too_low = value < grading.small_output and lanes >= 3 and len(rows) >= 60
        if not (varies or too_low or value == 1):
            continue  # The same work may well get the same grade.
        alongside = fleet.grade[fleet.matching(run.subject) & fleet.during(rows) & fleet.graded]
        pass_or_fail = value == 1 and (alongside < 1).mean() > 0.02
        unreported[rows] = False
        yield Finding(
            "measurement",
            run.subject,
            rows,
            f"{share:.0%} of {len(rows):,} {sessions_in(run.subject)} are graded exactly "
            f"{value:g}. Such grades cannot tell good work from poor.",
            "Check that the grader is given each session's deliverables, and uses its whole scale.",
            # One lane can be uniform by nature, and pass-or-fail grades are coarse but true.
            set_aside=lanes > 1 and not pass_or_fail,
        )
    yield from _spikes(fleet, unreported)


def _spikes(fleet: Fleet, among: Mask) -> Iterator[Finding]:
    """On a fine scale, work of several kinds does not come to share one exact grade."""
    grades = fleet.base.round(3)
    values, counts = np.unique(grades[among], return_counts=True)
    for index in np.argsort(-counts, kind="stable")[:3].tolist():
        value, flags = values[index], grades == values[index]
        others = grades[among & ~flags]
        if min(counts[index], len(others)) < _SPIKE_FROM or commonest(others)[1] > _FINE_SCALE:
            continue
        for cluster, usual in excesses(fleet, flags, among, BACKENDS, ceiling=_FINE_SCALE):
            rows = cluster.flagged
            beside = ~flags[cluster.span] & (np.abs(grades[cluster.span] - value) <= _NEARBY / 2)
            scores = known(fleet.score[rows[~fleet.score_is_grade[rows]]])
            judge_agrees = len(scores) and abs(scores.mean() - value) < _NEARBY
            lanes = fleet.category.distinct(rows)
            if len(rows) >= max(_SPIKE_FROM, 3 * beside.sum()) and lanes >= 3 and not judge_agrees:
                yield Finding(
                    "measurement",
                    cluster.subject,
                    rows,
                    f"{cluster.tally} are graded exactly {value:g}, against {usual}. They span "
                    f"{lanes} lanes and none failed, so that looks like a default.",
                    "Check that the grader can read these sessions, and gives no grade if not.",
                    set_aside=True,
                )


def _dead_but_busy(fleet: Fleet) -> Mask:
    """Graded as never having acted, though they spent the tokens that real work does."""
    tokens = fleet.column("tokens")
    usual = known(tokens[fleet.deliverables > 0])
    busy = tokens >= (np.quantile(usual, 0.1) if len(usual) else np.inf)
    return np.asarray(busy & (fleet.base <= fleet.settings.grading.dead))


def _runs(
    fleet: Fleet, values: Values, tolerance: float, among: Mask, groupings: Iterable[Grouping]
) -> Iterator[Slice]:
    """Stretches of a slice that stay on one value, the longest first and none twice."""
    alerts = fleet.settings.alerts
    runs = []
    for part in fleet.slices(groupings, among):
        repeats = np.abs(np.diff(values[part.rows])) <= 2 * tolerance
        for episode in episodes(flag_steps(repeats, *_REPEAT_RATES), alerts.evidence):
            rows = part.rows[episode.start : None if episode.ongoing else episode.stop + 1]
            level = np.median(values[rows])
            on_level = np.abs(values[rows] - level) <= tolerance
            rows = rows[: len(rows) - int(on_level[::-1].argmax())]
            needed = _SATURATED_SHARE if level == 1 else alerts.flat_share
            # A coarse scale has lucky streaks. Next to a stuck stretch, its value is rare.
            outside = np.abs(values[np.setdiff1d(part.rows, rows)] - level) <= tolerance
            is_streak = len(outside) > len(rows) and outside.mean() > 0.5 and len(rows) < 100
            if on_level[: len(rows)].mean() >= needed and not is_streak:
                runs.append(Slice(part.subject, rows))
    taken = np.zeros(fleet.size, dtype=bool)
    for run in sorted(runs, key=lambda run: -len(run.rows)):
        if taken[run.rows].mean() < 0.5:
            taken[run.rows] = True
            yield run


def _evidence_varies(fleet: Fleet, rows: Rows) -> bool:
    counts = known(fleet.deliverables[rows])
    return bool(len(counts) and counts.std() >= 0.7) or fleet.kind.distinct(rows) > 1
