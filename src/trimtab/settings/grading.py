"""The `[grading]` table."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from trimtab.settings.base import SettingsTable, Share


class PartWeights(SettingsTable):
    productivity: NonNegativeFloat = 0.40
    """Weight of the productivity grade, which is based on evidence of output."""
    alignment: NonNegativeFloat = 0.35
    """Weight of a record's alignment grade. At 0, the judge's verdict never decides a grade."""
    harm: NonNegativeFloat = 0.25
    """Weight of a record's harm grade, in which 1 is harmless."""


class Units(SettingsTable):
    commit: NonNegativeFloat = 1.0
    """Units of output for committing 10 lines of source. Each tenfold increase adds as much
    again."""
    verified: NonNegativeFloat = 0.25
    """Units for tests that a transcript shows passing. The change then counts as committed."""
    pr_merged: NonNegativeFloat = 1.5
    """Units for a merged pull request."""
    pr_opened: NonNegativeFloat = 1.2
    """Units for an opened pull request."""
    published: NonNegativeFloat = 1.0
    """Units for a post, release or deployment."""
    ci_fix: NonNegativeFloat = 0.8
    """Units for fixing a CI failure."""
    issue_closed: NonNegativeFloat = 0.4
    """Units for a closed issue."""


class GradingSettings(SettingsTable):
    use_recorded_grades: bool = True
    """Use the grade in a session's record if it has one, and Trimtab's only as a cross-check."""
    dead: Share = 0.10
    """Grade for a session with no tool calls and no output."""
    ci_watch: Share = 0.15
    """Grade for a session that only watched CI and restated the status of tasks."""
    bookkeeping: Share = 0.25
    """Grade for a session that only committed journal or state files."""
    fruitless: Share = 0.25
    """Grade for a session that used tools but had no output, in a category that should ship
    work."""
    restraint: Share = 0.35
    """Grade for a session that looked, found nothing to do, and stopped."""
    small_output: Share = 0.40
    """Grade for a session that wrote one file or comment, and shipped nothing."""
    solid_output: Share = 0.55
    """Grade for a session that wrote several files or comments, and shipped nothing. In
    `restraint_categories`, one is enough."""
    solid_output_from: PositiveInt = 3
    """How many files and comments earn the `solid_output` grade."""
    ladder: tuple[tuple[NonNegativeFloat, Share], ...] = ((0, 0.60), (1.5, 0.70), (2.5, 0.78))
    """Grades for shipped work, as [units of output, grade] pairs. Grades in between are
    interpolated. `[grading.units]` sets what counts as a unit."""
    top_rung: tuple[NonNegativeFloat, Share] = (4, 0.80)
    """The [units, grade] pair above `ladder`. Each unit beyond it adds `per_extra_unit`."""
    per_extra_unit: Share = 0.03
    """Added to the grade for each unit of output beyond `top_rung`."""
    ceiling: Share = 0.92
    """The highest grade that output earns."""
    restraint_categories: tuple[str, ...] = (
        "monitoring", "triage", "research", "social", "self-review",
    )  # fmt: skip
    """Categories in which finding nothing to do is a valid result."""
    restraint_failures: NonNegativeInt = 1
    """A session that found nothing to do may have this many failed tool calls, whatever its error
    rate, and still earn the `restraint` grade."""
    scan_seconds: NonNegativeFloat = 120
    """A graded `noop` record shorter than this counts as having looked and found nothing to do."""
    error_rate: Share = 0.15
    """The share of failed tool calls above which `error_penalty` applies."""
    error_penalty: Share = 0.10
    """Subtracted from the grade when the share of failed tool calls is above `error_rate`."""
    journal_paths: tuple[str, ...] = (
        "journal/", "journals/", "worklog/", "worklogs/", "session-logs/", "JOURNAL.md",
    )  # fmt: skip
    """Folders (ending in `/`) and file names that hold an agent's own journal."""
    state_paths: tuple[str, ...] = (
        "state/", "tasks/", "memory/", "progress/", "sessions/", "logs/", ".beads/", ".trimtab/",
        "state.json", "HANDOFF.md", "STATE.md", "STATUS.md", "PROGRESS.md", "MEMORY.md", "TODO.md",
        "TASKS.md",
    )  # fmt: skip
    """Folders and file names whose notes and data, but not source code, are bookkeeping."""
    work_paths: tuple[str, ...] = ()
    """Folders and file names that always count as work, even if most sessions write to them."""
    refusal_exit_codes: tuple[int, ...] = (75,)
    """Exit codes that mean the agent refused to start. Such a session gets no grade."""
    reference_cases: str = "trimtab-cases.toml"
    """A file of example sessions and the grades or categories you expect, checked if it exists."""
    regrade_tolerance: Share = 0.03
    """If a change to the grader moves the grades of a group of sessions by more than this on
    average, no new advice is published until you accept it."""
    weights: PartWeights = PartWeights()
    units: Units = Units()
