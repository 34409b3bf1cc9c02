"""Measures how far a change to the grader's code or settings moves past sessions' grades.

The live grader is the one in use now. The accepted grader is the one that last published advice. A
shift is the average change per session in a slice, which is a group such as one category.
"""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from trimtab import __version__
from trimtab.alerts.notices import Notice, add_notice
from trimtab.core.settings_file import SETTINGS_FILE
from trimtab.core.text import one_line, plural, some_of
from trimtab.core.versions import GRADER, code_version, digest, is_installed_unchanged
from trimtab.grading.grader import GRADER_SETTINGS
from trimtab.inputs.workspace import Workspace
from trimtab.settings import Settings
from trimtab.state import read_log
from trimtab.storage.snapshot import DURATION_BUCKET_SQL
from trimtab.storage.status import SliceShift
from trimtab.storage.warehouse import Warehouse

SMALLEST_SLICE = 3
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
# How many sessions should be comparable. If the accepted grades were lost, the count of published
# sessions is used instead.
_TO_COMPARE = """
    SELECT least((SELECT count(grade) FROM grades), if(
        count(*) > 0, count(grade), (SELECT count(*) FROM published_sessions)))
    FROM accepted_grades"""


@dataclass(frozen=True)
class GraderVersion:
    release: str
    code: str
    settings: str
    """A hash of only the settings that the owner changed, so new defaults do not alter it."""
    chosen: dict[str, str] | None = field(default=None, compare=False)
    """Those settings by dotted key, as JSON. Release 0.1.0 did not keep them."""

    @classmethod
    def live(cls, workspace: Workspace) -> "GraderVersion":
        settings = workspace.settings
        chosen = settings.model_dump_json(include=GRADER_SETTINGS, exclude_defaults=True)
        values = {key: json.dumps(value) for key, value in _flattened(json.loads(chosen))}
        return cls(__version__, code_version(*GRADER), digest(chosen), values)

    @classmethod
    def accepted(cls, warehouse: Warehouse) -> "GraderVersion | None":
        return next(iter(warehouse.load("accepted_grader", cls)), None)

    @property
    def id(self) -> str:
        return digest(self.release, self.code, self.settings)

    def is_upgrade_of(self, earlier: "GraderVersion") -> bool:
        if self.settings != earlier.settings or self.code == earlier.code:
            return False
        return self.release != earlier.release or is_installed_unchanged()


def compare_with_accepted(warehouse: Warehouse, workspace: Workspace) -> list[SliceShift]:
    """How far the live grader moves each group's grades from those of the accepted grader.

    Sessions whose input, label, rating or verdict changed are normally left out. But a new grader
    may read the same inputs differently, so they are included (unless rated) after an upgrade, or
    if the grader changed and most sessions look changed too.
    """
    if not is_regraded(warehouse, workspace):
        return []
    grader, earlier = GraderVersion.live(workspace), GraderVersion.accepted(warehouse)
    by_id_alone = _has_changed(warehouse, workspace) and bool(
        (earlier and grader.is_upgrade_of(earlier)) or warehouse.value(_MOST_LOOK_CHANGED)
    )
    live, tolerance = grader.id, workspace.settings.grading.regrade_tolerance
    shifts = [
        SliceShift(
            **row,
            beyond_tolerance=row["shift"] > tolerance
            and (row["n"] >= SMALLEST_SLICE or row["by"] == "fleet"),
        )
        for row in warehouse.rows(_SHIFTS, live, by_id_alone)
    ]
    # Remember a large shift, so that it still counts if a later run does not read those sessions.
    if any(shift.beyond_tolerance for shift in shifts):
        warehouse.store("shifts_seen", ({"grader": live, **dict(shift)} for shift in shifts))
    seen = warehouse.rows("FROM shifts_seen WHERE grader = ? ORDER BY position", live)
    return [SliceShift.model_validate(row) for row in seen] or shifts


def is_regraded(warehouse: Warehouse, workspace: Workspace) -> bool:
    """Whether the stored grades were made with the current code and settings.

    If not, they say nothing about the live grader, and the `provenance` check stops publishing.
    """
    return not warehouse.outdated(["grades"], workspace.version)


def unaccepted_shifts(
    warehouse: Warehouse, workspace: Workspace, shifts: list[SliceShift]
) -> list[str]:
    if _is_taken_whole(warehouse, workspace):
        return []
    compared = shifts[0].n if shifts else 0
    if _has_changed(warehouse, workspace) and 2 * compared < warehouse.value(_TO_COMPARE):
        return [f"the grader has changed, and only {plural(compared, 'session')} can be compared"]
    beyond = sorted((s for s in shifts if s.beyond_tolerance), key=lambda s: -s.shift)
    return [f"the changed grader moves {_described(shift)}" for shift in beyond]


def _has_changed(warehouse: Warehouse, workspace: Workspace) -> bool:
    return GraderVersion.accepted(warehouse) not in (None, GraderVersion.live(workspace))


def grader_change(warehouse: Warehouse, workspace: Workspace) -> dict[str, str]:
    """The ids of the accepted and live graders, so that an acceptance covers only this change."""
    earlier = GraderVersion.accepted(warehouse)
    return {"from": earlier.id, "to": GraderVersion.live(workspace).id} if earlier else {}


def changed_settings(warehouse: Warehouse, settings: Settings) -> str:
    """A sentence for each grader setting that has changed since advice was last published."""
    if (earlier := GraderVersion.accepted(warehouse)) and earlier.chosen is None:
        return ""
    chosen = {key: json.loads(it) for key, it in ((earlier and earlier.chosen) or {}).items()}
    before, now = _values(Settings.model_construct()) | chosen, _values(settings)
    return "".join(
        f"In {_place_of(key)}, `{key}` {_difference(before.get(key), now.get(key))}. "
        for key in before | now
        if before.get(key) != now.get(key)
    )


def adopt_live_grader(warehouse: Warehouse, workspace: Workspace) -> list[SliceShift]:
    """Save the current grades as the accepted ones, and return how far they have moved."""
    shifts = compare_with_accepted(warehouse, workspace)
    live, earlier = GraderVersion.live(workspace), GraderVersion.accepted(warehouse)
    with warehouse.transaction():
        if earlier and live.is_upgrade_of(earlier):
            add_notice(warehouse, _upgrade_notice(shifts, workspace.now))
        if _is_taken_whole(warehouse, workspace):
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
        warehouse.store("accepted_grader", [live])
        warehouse.execute("DELETE FROM shifts_seen")
    return shifts


def _is_taken_whole(warehouse: Warehouse, workspace: Workspace) -> bool:
    """Whether the live grader is a released upgrade, or the change that was last accepted."""
    live, earlier = GraderVersion.live(workspace), GraderVersion.accepted(warehouse)
    if earlier is None or live.is_upgrade_of(earlier):
        return True
    rows = [row for row in read_log(workspace.state.acceptances) if row.get("accepts") == "grader"]
    return bool(rows) and (rows[-1].get("from"), rows[-1].get("to")) == (earlier.id, live.id)


def _upgrade_notice(shifts: list[SliceShift], now: datetime) -> Notice:
    largest = max(shifts, key=lambda shift: (shift.beyond_tolerance, shift.shift), default=None)
    effect = ""  # No session could be compared.
    if largest:
        effect = f" It moves {_described(largest)}." if largest.shift else " No grade moved."
    return Notice(
        since=now,
        kind="measurement",
        check="grader_upgraded",
        message=f"Trimtab {__version__} brought a new grader, and history was regraded.{effect}",
        action="Nothing is needed: a released grader is accepted by itself.",
    )


def _described(shift: SliceShift) -> str:
    name = "the fleet" if shift.by == "fleet" else f"{shift.by} {shift.name}"
    before, after = (f"{m:.2f}" if m is not None else "none" for m in (shift.before, shift.after))
    return f"{name} by {shift.shift:.2f} a session (mean {before} to {after}, n={shift.n})"


def _values(settings: Settings) -> dict[str, Any]:
    return dict(_flattened(settings.model_dump(mode="json", include=GRADER_SETTINGS)))


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _place_of(key: str) -> str:
    variable = "TRIMTAB_" + key.replace(".", "__").upper()
    return f"{SETTINGS_FILE} or ${variable}" if variable in os.environ else SETTINGS_FILE


def _difference(before: object, now: object) -> str:
    if not (isinstance(before, list) and isinstance(now, list)):
        return f"changed from {_shown(before)} to {_shown(now)}"
    sides = {"gained": (now, before), "lost": (before, now)}
    changes = (
        f"{verb} {some_of(only, 8)}"
        for verb, (these, those) in sides.items()
        if (only := [_shown(item) for item in these if item not in those])
    )
    return " and ".join(changes) or "has the same items in another order"


def _shown(value: object) -> str:
    return "nothing" if value is None else one_line(json.dumps(value, ensure_ascii=False), 200)
