"""Every warning check. The order here affects only the order in which results are listed."""

from trimtab.alerts.checks import (
    judges,
    labels,
    launches,
    output,
    own_grade,
    ratings,
    records,
    scans,
    work,
)

CHECKS = tuple(
    check
    for module in (launches, judges, records, scans, output, work, labels, own_grade, ratings)
    for check in module.CHECKS
)
