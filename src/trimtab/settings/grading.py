"""The `[grading]` table."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from trimtab.settings.base import SettingsTable, Share


class PartWeights(SettingsTable):
    productivity: NonNegativeFloat = 0.40
    """Weight of the grade from evidence."""
    alignment: NonNegativeFloat = 0.35
    """Weight of a record's alignment grade. With 0, no verdict decides a grade."""
    harm: NonNegativeFloat = 0.25
    """Weight of a record's harm grade, in which 1 is harmless."""


class Units(SettingsTable):
    commit: NonNegativeFloat = 1.0
    """Units of output for committing 10 lines of source, and again for each tenfold."""
    verified: NonNegativeFloat = 0.25
    """For tests that a transcript shows passing. The change then counts as committed."""
    pr_merged: NonNegativeFloat = 1.5
    """For a merged pull request."""
    pr_opened: NonNegativeFloat = 1.2
    """For an opened pull request."""
    published: NonNegativeFloat = 1.0
    """For a post, release or deployment."""
    ci_fix: NonNegativeFloat = 0.8
    """For a CI failure that was mended."""
    issue_closed: NonNegativeFloat = 0.4
    """For a closed issue."""


class GradingSettings(SettingsTable):
    use_recorded_grades: bool = True
    """A record's own grade stands, and Trimtab's is the cross-check."""
    dead: Share = 0.10
    """No tool calls and no output."""
    ci_watch: Share = 0.15
    """Only watched CI and restated task status."""
    bookkeeping: Share = 0.25
    """Only journal or state commits."""
    fruitless: Share = 0.25
    """Tools but no output, in a category that should ship."""
    restraint: Share = 0.35
    """Looked, found nothing to do, and stopped."""
    small_output: Share = 0.40
    """One file or comment, with nothing shipped."""
    solid_output: Share = 0.55
    """Several, or any in a category that need not ship."""
    solid_output_from: PositiveInt = 3
    """Files and comments that make output solid."""
    ladder: tuple[tuple[NonNegativeFloat, Share], ...] = ((0, 0.60), (1.5, 0.70), (2.5, 0.78))
    """Shipped work: pairs of units and the grade that they earn, with a slope between."""
    top_rung: tuple[NonNegativeFloat, Share] = (4, 0.80)
    """Above the ladder: the units from which each further one adds `per_extra_unit`."""
    per_extra_unit: Share = 0.03
    """Added for each unit past the top rung."""
    ceiling: Share = 0.92
    """The highest grade that output earns."""
    restraint_categories: tuple[str, ...] = (
        "monitoring", "triage", "research", "social", "self-review",
    )  # fmt: skip
    """Categories in which finding nothing to do is a sound result."""
    restraint_failures: NonNegativeInt = 1
    """Failed calls that restraint is allowed, whatever their share."""
    scan_seconds: NonNegativeFloat = 120
    """A graded `noop` record that is shorter than this is taken for a clean scan."""
    error_rate: Share = 0.15
    """The share of failed calls above which the penalty applies."""
    error_penalty: Share = 0.10
    """What a high error rate costs."""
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
    """Folders and file names that are always work, though session after session writes them."""
    refusal_exit_codes: tuple[int, ...] = (75,)
    """Exit codes of a launch that stood down."""
    reference_cases: str = "trimtab-cases.toml"
    """A file of your own reference cases, used if it exists."""
    regrade_tolerance: Share = 0.03
    """How far a change to the grader may move a slice's grades before publishing is held."""
    weights: PartWeights = PartWeights()
    units: Units = Units()
