"""Names a hit's slice, and fills in a rule's sentence."""

from dataclasses import replace

from trimtab.alerts.check import Hit, Rule
from trimtab.alerts.fleet import DIMENSIONS, LIKE_WORK, Fleet
from trimtab.alerts.statistics import mean
from trimtab.alerts.witnesses import change
from trimtab.core.text import one_line, plural

_COINCIDENCE = 1e-4


def sharpened(fleet: Fleet, rule: Rule, hit: Hit) -> Hit:
    """Add each label that all flagged sessions share to the subject, unless chance explains it."""
    subject, nearby = dict(hit.subject), fleet.during(hit.span, fleet.settings.steering.window)
    for dimension in (*LIKE_WORK, "judge") if rule.voids_scores else LIKE_WORK:
        if name := fleet.shared_label(dimension, hit.flagged):
            # The alert names a failing backend even if the fleet has no other.
            is_backend = rule.kind == "operational" and dimension != "category" and not hit.standing
            is_culprit = is_backend or dimension == "judge"
            chance = fleet.has(dimension, name)[nearby].mean() ** len(hit.flagged)
            if is_culprit or chance < _COINCIDENCE:
                subject[dimension] = name
    subject = {key: subject[key] for key in DIMENSIONS if key in subject}
    work = {key: name for key, name in subject.items() if key not in hit.subject}
    return replace(hit, subject=subject, span=hit.span[fleet.matching(work)[hit.span]])


def worded(fleet: Fleet, rule: Rule, hit: Hit, template: str) -> str:
    named = ", ".join(f"{key} {one_line(name, 60)}" for key, name in hit.subject.items())
    where = f" ({named})" if named else ""
    facts = {
        "where": where,
        "tally": f"{len(hit.flagged):,} of {plural(len(hit.span), 'session')}{where}",
        "flagged": plural(len(hit.flagged), "session") + where,
        "span": plural(len(hit.span), "session") + where,
        "share": f"{hit.share:.0%}",
        "grade": f"{mean(fleet.base[hit.flagged]):.2f}",
        "score": f"{mean(fleet.score[hit.flagged]):.2f}",
        "grades": change(fleet, fleet.grade, hit),
        "output": change(fleet, fleet.deliverables, hit),
        "deliverables": f"{mean(fleet.deliverables[hit.flagged]):.1f}",
    }
    return template.format_map({**facts, **hit.subject, **hit.facts, **rule.facts(fleet, hit)})
