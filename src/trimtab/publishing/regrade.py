"""Compares history under the live grader with history under the last accepted one."""

from dataclasses import dataclass

from trimtab import __version__
from trimtab.publishing.notices import add_notice
from trimtab.publishing.status import SliceShift
from trimtab.recommendation import Alert
from trimtab.stages.provenance import RECIPES
from trimtab.stages.run import Run
from trimtab.state import StateDir, read_log
from trimtab.survey import digest
from trimtab.versions import code_version, is_installed_unchanged
from trimtab.warehouse.snapshot import DURATION_BUCKET_SQL
from trimtab.warehouse.store import Warehouse

SMALLEST_SLICE = 3
_STAGES = ("journal_sections", "session_records", "transcripts", "classifications", "grades")
_SHIFTS = f"""
    WITH pairs AS (
        SELECT 'all' AS fleet, category, harness, model, {DURATION_BUCKET_SQL} AS duration,
               old.grade AS before, new.grade AS after
        FROM grades AS new JOIN accepted_grades AS old USING (id, source)
        WHERE coalesce(old.grade, new.grade) IS NOT NULL)
    SELECT "by", name, count(*) AS n,
           round(avg(before), 4) AS before, round(avg(after), 4) AS after,
           round(avg(abs(coalesce(after, 0) - coalesce(before, 0))), 4) AS shift
    FROM (UNPIVOT pairs ON fleet, category, harness, model, duration INTO NAME "by" VALUE name)
    GROUP BY "by", name
    ORDER BY list_position(['fleet', 'category', 'harness', 'model', 'duration'], "by"),
             shift DESC, name"""


@dataclass(frozen=True)
class Grader:
    release: str
    code: str
    settings: str

    @classmethod
    def live(cls, run: Run) -> "Grader":
        code = sorted({name for stage in _STAGES for name in RECIPES[stage].code})
        # Only what the operator set: a release's new defaults are not a local change.
        chosen = run.settings.model_dump_json(
            include={"grading", "classifier", "categories"}, exclude_defaults=True
        )
        return cls(__version__, code_version(*code), digest(chosen))

    @property
    def id(self) -> str:
        return digest(self.release, self.code, self.settings)

    def is_upgrade_of(self, earlier: "Grader") -> bool:
        if self.settings != earlier.settings or self.code == earlier.code:
            return False
        return self.release != earlier.release or is_installed_unchanged()


def compare_with_accepted(warehouse: Warehouse, run: Run) -> list[SliceShift]:
    """Sessions whose input, label or verdict changed are not compared. Empty if nothing did."""
    if warehouse.get("accepted_grader", Grader) in (None, Grader.live(run)):
        return []
    tolerance = run.settings.grading.regrade_tolerance
    return [
        SliceShift(
            **row,
            beyond_tolerance=row["shift"] > tolerance
            and (row["n"] >= SMALLEST_SLICE or row["by"] == "fleet"),
        )
        for row in warehouse.rows(_SHIFTS)
    ]


def unaccepted_shifts(warehouse: Warehouse, run: Run) -> list[str]:
    run.regrade = compare_with_accepted(warehouse, run)
    live, earlier = Grader.live(run), warehouse.get("accepted_grader", Grader)
    if earlier is None or live.is_upgrade_of(earlier) or _is_accepted(run.state, earlier, live):
        return []
    beyond = sorted((s for s in run.regrade if s.beyond_tolerance), key=lambda s: -s.shift)
    return [f"the changed grader moves {_described(shift)}" for shift in beyond]


def grader_change(warehouse: Warehouse, run: Run) -> dict[str, str]:
    """What an acceptance names, so that it covers this change and no later one."""
    earlier = warehouse.get("accepted_grader", Grader)
    return {"from": earlier.id, "to": Grader.live(run).id} if earlier else {}


def adopt_live_grader(warehouse: Warehouse, run: Run) -> None:
    """Once every check has passed, these grades are the ones to compare with."""
    live, earlier = Grader.live(run), warehouse.get("accepted_grader", Grader)
    with warehouse.transaction():
        if earlier and live.is_upgrade_of(earlier):
            add_notice(warehouse, run, _upgrade_alert(run.regrade))
        warehouse.execute(
            "CREATE OR REPLACE TEMP VIEW live_grades AS SELECT id, grade, source FROM grades"
        )
        warehouse.execute("""
            DELETE FROM accepted_grades WHERE id IN
                (SELECT id FROM (FROM accepted_grades EXCEPT FROM live_grades));
            INSERT INTO accepted_grades FROM live_grades ANTI JOIN accepted_grades USING (id)""")
        warehouse.put("accepted_grader", Grader, live)


def _is_accepted(state: StateDir, earlier: Grader, live: Grader) -> bool:
    rows = [row for row in read_log(state.acceptances) if row.get("accepts") == "grader"]
    return bool(rows) and (rows[-1].get("from"), rows[-1].get("to")) == (earlier.id, live.id)


def _upgrade_alert(shifts: list[SliceShift]) -> Alert:
    largest = max(shifts, key=lambda shift: (shift.beyond_tolerance, shift.shift), default=None)
    effect = f"It moves {_described(largest)}" if largest and largest.shift else "No grade moved"
    return Alert(
        kind="measurement",
        check="grader_upgraded",
        message=f"Trimtab {__version__} brought a new grader, and history was regraded. {effect}.",
        action="Nothing is needed: a released grader is accepted by itself.",
    )


def _described(shift: SliceShift) -> str:
    name = "the fleet" if shift.by == "fleet" else f"{shift.by} {shift.name}"
    before, after = (f"{m:.2f}" if m is not None else "none" for m in (shift.before, shift.after))
    return f"{name} by {shift.shift:.2f} a session (mean {before} to {after}, n={shift.n})"
