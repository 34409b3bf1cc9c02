"""Every warning check, in the order in which they run.

A check does not see the sessions that an earlier one set aside. So the plainest explanations come
first, and the work itself is blamed only for what no fault of measurement accounts for.
"""

from trimtab.alerts import (
    categories,
    defaults,
    flatness,
    floors,
    imports,
    judges,
    outages,
    outcomes,
    parts,
    quality,
    reasons,
    scans,
    shares,
    silence,
    steps,
    verdicts,
)

CHECKS = (
    imports.bulk_import,
    outages.refused_launches,
    outages.outage,
    silence.silent_harness,
    parts.grade_out_of_range,
    parts.inconsistent_parts,
    shares.missing_grades,
    shares.unread_events,
    flatness.flat_judge,
    judges.judge_changed,
    outcomes.inverted_grades,
    scans.penalised_scans,
    verdicts.judge_disagrees,
    verdicts.unfounded_verdict,
    defaults.default_grades,
    floors.output_at_floor,
    floors.harness_at_floor,
    outcomes.false_noops,
    outcomes.unearned_grades,
    flatness.flat_grades,
    steps.grades_stepped,
    steps.judge_stepped,
    reasons.recurring_reason,
    shares.unknown_categories,
    categories.lookalike_category,
    categories.lane_replaced,
    categories.category_takeover,
    shares.noop_jump,
    shares.bookkeeping_only,
    quality.quality_fall,
    quality.mix_shift,
)
