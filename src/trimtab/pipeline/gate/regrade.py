"""Compares history under the live grader with history under the last accepted one."""

from dataclasses import dataclass

from trimtab import __version__
from trimtab.core.versions import digest, is_installed_unchanged
from trimtab.pipeline.gate.notices import add_notice
from trimtab.pipeline.gate.settings_changes import GRADER_TABLES, remember_settings
from trimtab.pipeline.run import Run
from trimtab.recommendation import Alert
from trimtab.state import read_log
from trimtab.storage.snapshot import DURATION_BUCKET_SQL
from trimtab.storage.status import SliceShift
from trimtab.storage.warehouse import Warehouse

SMALLEST_SLICE = 3
_BEFORE_AND_AFTER = ("accepted_grades", "grades")
_SHIFTS = f"""
    WITH pairs AS (
        SELECT 'all' AS fleet, category, harness, model, {DURATION_BUCKET_SQL} AS duration,
               old.grade AS before, new.grade - new.correction AS after
        FROM grades AS new JOIN accepted_grades AS old USING (id)
        WHERE old.grader <> ? AND coalesce(old.grade, new.grade) IS NOT NULL
          AND (old.source = new.source OR (? OR old.source IS NULL) AND rating IS NULL))
    SELECT "by", name, count(*) AS n,
           round(avg(before), 4) AS before, round(avg(after), 4) AS after,
           round(avg(abs(coalesce(after, 0) - coalesce(before, 0))), 4) AS shift
    FROM (UNPIVOT pairs ON fleet, category, harness, model, duration INTO NAME "by" VALUE name)
    GROUP BY "by", name
    ORDER BY list_position(['fleet', 'category', 'harness', 'model', 'duration'], "by"),
             shift DESC, name"""
_MOST_LOOK_CHANGED = """
    SELECT 2 * count(*) FILTER (old.source = new.source) < count(*)
    FROM grades AS new JOIN accepted_grades AS old USING (id)"""

Seen = dict[str, list[SliceShift]]


@dataclass(frozen=True)
class GraderVersion:
    release: str
    code: str
    settings: str

    @classmethod
    def live(cls, run: Run) -> "GraderVersion":
        # Only what the operator set: a release's new defaults are not a local change.
        chosen = run.settings.model_dump_json(include=GRADER_TABLES, exclude_defaults=True)
        return cls(__version__, run.grader_code, digest(chosen))

    @property
    def id(self) -> str:
        return digest(self.release, self.code, self.settings)

    def is_upgrade_of(self, earlier: "GraderVersion") -> bool:
        if self.settings != earlier.settings or self.code == earlier.code:
            return False
        return self.release != earlier.release or is_installed_unchanged()


def compare_with_accepted(warehouse: Warehouse, run: Run) -> list[SliceShift]:
    """Only the grader is compared: not what an input, label, rating or verdict has changed.

    A change may read the same inputs differently. So after an upgrade, or if most sessions look
    changed as well as the grader, any session counts.
    """
    grader, earlier = GraderVersion.live(run), warehouse.get("accepted_grader", GraderVersion)
    by_id_alone = has_changed(warehouse, run) and bool(
        (earlier and grader.is_upgrade_of(earlier)) or warehouse.value(_MOST_LOOK_CHANGED)
    )
    live, tolerance = grader.id, run.settings.grading.regrade_tolerance
    shifts = [
        SliceShift(
            **row,
            beyond_tolerance=row["shift"] > tolerance
            and (row["n"] >= SMALLEST_SLICE or row["by"] == "fleet"),
        )
        for row in warehouse.rows(_SHIFTS, live, by_id_alone)
    ]
    # A shift once seen stands, even if a later run happens not to read those sessions.
    if any(shift.beyond_tolerance for shift in shifts):
        warehouse.put("shifts_seen", Seen, {live: shifts})
    return (warehouse.get("shifts_seen", Seen) or {}).get(live, shifts)


def unaccepted_shifts(warehouse: Warehouse, run: Run) -> list[str]:
    run.regrade = compare_with_accepted(warehouse, run)
    if _is_taken_whole(warehouse, run):
        return []
    has_grades = all(warehouse.count(f"{t} WHERE grade IS NOT NULL") for t in _BEFORE_AND_AFTER)
    if has_grades and has_changed(warehouse, run) and not run.regrade:
        return ["the grader has changed, and no session is left by which to compare the two"]
    beyond = sorted((s for s in run.regrade if s.beyond_tolerance), key=lambda s: -s.shift)
    return [f"the changed grader moves {_described(shift)}" for shift in beyond]


def has_changed(warehouse: Warehouse, run: Run) -> bool:
    return warehouse.get("accepted_grader", GraderVersion) not in (None, GraderVersion.live(run))


def grader_change(warehouse: Warehouse, run: Run) -> dict[str, str]:
    """What an acceptance names, so that it covers this change and no later one."""
    earlier = warehouse.get("accepted_grader", GraderVersion)
    return {"from": earlier.id, "to": GraderVersion.live(run).id} if earlier else {}


def adopt_live_grader(warehouse: Warehouse, run: Run) -> None:
    """Once every check has passed, these grades are the ones to compare with."""
    live, earlier = GraderVersion.live(run), warehouse.get("accepted_grader", GraderVersion)
    with warehouse.transaction():
        if earlier and live.is_upgrade_of(earlier):
            add_notice(warehouse, run, _upgrade_alert(run.regrade))
        if _is_taken_whole(warehouse, run):
            warehouse.execute("DELETE FROM accepted_grades WHERE grader <> ?", live.id)
        # A session that this run did not read keeps its row, to be compared when it is read again.
        warehouse.execute(
            """MERGE INTO accepted_grades AS old
               USING (SELECT id, grade - correction AS grade, source, ? AS grader FROM grades)
                   AS new USING (id)
               WHEN MATCHED AND (old.grade, old.source, old.grader)
                   IS DISTINCT FROM (new.grade, new.source, new.grader) THEN UPDATE
               WHEN NOT MATCHED THEN INSERT""",
            live.id,
        )
        warehouse.put("accepted_grader", GraderVersion, live)
        remember_settings(warehouse, run.settings)
        warehouse.put("shifts_seen", Seen, {})


def _is_taken_whole(warehouse: Warehouse, run: Run) -> bool:
    """Whether the live grader is a released upgrade, or the change that was last accepted."""
    live, earlier = GraderVersion.live(run), warehouse.get("accepted_grader", GraderVersion)
    if earlier is None or live.is_upgrade_of(earlier):
        return True
    rows = [row for row in read_log(run.state.acceptances) if row.get("accepts") == "grader"]
    return bool(rows) and (rows[-1].get("from"), rows[-1].get("to")) == (earlier.id, live.id)


def _upgrade_alert(shifts: list[SliceShift]) -> Alert:
    largest = max(shifts, key=lambda shift: (shift.beyond_tolerance, shift.shift), default=None)
    effect = ""  # No session could be compared.
    if largest:
        effect = f" It moves {_described(largest)}." if largest.shift else " No grade moved."
    return Alert(
        kind="measurement",
        check="grader_upgraded",
        message=f"Trimtab {__version__} brought a new grader, and history was regraded.{effect}",
        action="Nothing is needed: a released grader is accepted by itself.",
    )


def _described(shift: SliceShift) -> str:
    name = "the fleet" if shift.by == "fleet" else f"{shift.by} {shift.name}"
    before, after = (f"{m:.2f}" if m is not None else "none" for m in (shift.before, shift.after))
    return f"{name} by {shift.shift:.2f} a session (mean {before} to {after}, n={shift.n})"
