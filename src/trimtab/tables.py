"""The warehouse's schema: the tables that each asset writes, with its main table first.

A `fingerprint` is a hash of everything a row was made from. The row is rebuilt when that changes.
A `source` is a hash of only the raw inputs' content.
A `retained` table cannot be rebuilt from the inputs, so it is never emptied to force a rebuild.
"""

from trimtab.alerts.blocking.regrade import GraderVersion
from trimtab.alerts.notices import Notice
from trimtab.grading.category import Category
from trimtab.grading.describe import Opinion
from trimtab.grading.tables.training import Trained
from trimtab.inputs.git.edits import Edit
from trimtab.inputs.git.history import LoggedCommit
from trimtab.inputs.tasks.task import Task
from trimtab.insights.change import Change
from trimtab.insights.problem import Problem
from trimtab.recommendation import Alert, Blocker, Diversity, Friction, Heartbeat, Lane, PrQueue
from trimtab.review.log import Finding
from trimtab.storage.rows import column_defaults, columns_of
from trimtab.storage.schema import FLAG, HASH, NUMBER, REAL, TEXT, TIME, Table, list_of
from trimtab.storage.snapshot import SESSION_COLUMNS
from trimtab.storage.status import SliceShift

TEXTS, NUMBERS = f"{TEXT}[]", f"{NUMBER}[]"

# fmt: off
_JOURNAL_ENTRIES = Table({
    "key": TEXT, "file": TEXT, "title": TEXT, "time": TIME, "time_source": TEXT,
    "has_clock_time": FLAG, "position": NUMBER, "warning": TEXT, "declared_category": TEXT,
    "names": TEXTS, "line_hashes": NUMBERS, "agent_hints": TEXTS, "shared_by_pages": TEXT,
    "is_zone_assumed": FLAG, "entry": TEXT, "source": HASH, "fingerprint": HASH,
}, retained=True)

_RECORDS = Table({
    "key": HASH, "file": TEXT, "session_id": TEXT, "time": TIME, "written": TIME, "has_start": FLAG,
    "duration_seconds": REAL, "declared_category": TEXT, "is_graded": FLAG, "is_final": FLAG,
    "duplicate_of": TEXT, "warning": TEXT, "trajectory_path": TEXT, "transcript_names": TEXTS,
    "journal_names": TEXTS, "agent_hints": TEXTS, "record": TEXT, "account": TEXT,
    "line_hash": NUMBER, "source": HASH, "rotated": TIME,
}, retained=True)

TABLES: dict[str, dict[str, Table]] = {
    "raw_journals": {"raw_journals": Table({"file": TEXT, "stamp": TEXT})},
    "journal_sections": {
        "journal_sections": _JOURNAL_ENTRIES,
        "shelved_journal_sections": _JOURNAL_ENTRIES,
        "followed_targets": Table({
            "target": TEXT, "name": TEXT, "kind": TEXT, "time": TIME, "has_clock_time": FLAG,
            "source": HASH, "position": NUMBER, "text": TEXT, "was_sought": FLAG,
        }, retained=True),
        "target_sessions": Table({"noun": TEXT, "target": TEXT, "id": TEXT}, retained=True),
    },
    "commits": {
        "commits": Table(
            {**columns_of(LoggedCommit), "fingerprint": HASH},
            retained=True, defaults=column_defaults(LoggedCommit),
        ),
    },
    "session_records": {"session_records": _RECORDS, "shelved_session_records": _RECORDS},
    "entry_commits": {
        "entry_commits": Table(
            {"key": TEXT, "id": TEXT, "path": TEXT, "is_sure": FLAG}, retained=True
        ),
        "added_titles": Table({"id": TEXT, "path": TEXT, "titles": NUMBERS, "fingerprint": HASH}),
    },
    "transcripts": {
        "transcripts": Table({
            "key": TEXT, "file": TEXT, "modified": TIME, "links": TEXTS, "unreadable": TEXT,
            "part": TEXT, "source": HASH, "fingerprint": HASH,
        }, retained=True),
    },
    "session_health": {
        "session_health": Table({
            "key": TEXT, "family": TEXT, "session_id": TEXT, "file": TEXT, "harness": TEXT,
            "cwd": TEXT, "worktree_of": TEXT, "started": TIME, "ended": TIME, "finished": FLAG,
            "settled": FLAG, "interactive": FLAG, "outcome": TEXT, "health_score": NUMBER,
            "health_grade": TEXT, "unreadable": TEXT, "names": TEXTS, "journal_names": TEXTS,
            "health": TEXT, "transcript": TEXT, "source": HASH, "fingerprint": HASH,
        }),
    },
    "sessions": {
        "sessions": Table({
            "id": TEXT, "time": TIME, "time_source": TEXT, "record_key": HASH, "journal_key": TEXT,
            "transcript_key": TEXT, "transcript_id": TEXT, "transcript_path": TEXT,
            "declared_category": TEXT, "settled": FLAG, "cut_off": TIME, "not_steering": TEXT,
            "pages": TEXTS, "agent": TEXT, "has_stock_title": FLAG, "headline": TEXT,
            "recurring": NUMBERS, "git": TEXT, "source": HASH, "fingerprint": HASH,
        }),
        "left_out": Table({"kind": TEXT, "file": TEXT, "name": TEXT, "reason": TEXT}),
        "git_work": Table({
            "id": TEXT, "git": TEXT, "job": TEXT, "author": TEXT, "headline": TEXT,
            "began": REAL, "is_assisted": FLAG,
        }),
        "commits_left_out": Table({"id": TEXT, "reason": TEXT}),
        "net_changes": Table({"key": TEXT, "net": TEXT, "fingerprint": HASH}, retained=True),
        "appended_text": Table({"key": TEXT, "entry": TEXT, "fingerprint": HASH}, retained=True),
        "workspace_folders": Table({"folder": TEXT, "name": TEXT, "until": TIME}, retained=True),
    },
    "novelty": {"novelty": Table({"id": TEXT, "novelty": TEXT, "fingerprint": HASH})},
    "classifications": {
        "classifications": Table(
            {"id": TEXT, **columns_of(Category), "label": TEXT, "fingerprint": HASH}
        ),
        "category_model": list_of(Trained),
    },
    "ratings": {"ratings": Table({"id": TEXT, "rating": TEXT})},
    "judge_verdicts": {
        "judge_verdicts": Table({"id": TEXT, **columns_of(Opinion)}),
        "judge_keys": Table(
            {"id": TEXT, "content_key": TEXT, "title": TEXT, "is_bare": FLAG, "fingerprint": HASH}
        ),
        "former_keys": Table({"id": TEXT, "content_key": TEXT, "reader": TEXT}, retained=True),
    },
    "grades": {
        "grades": Table({**SESSION_COLUMNS, "source": HASH, "fingerprint": HASH}),
        "lessons": Table({"position": NUMBER, "lesson": TEXT}),
    },
    "alerts": {
        "alerts": list_of(Alert),
        "doubted_grades": Table({"id": TEXT, "effect": TEXT}),
        "applied_checks": Table({"name": TEXT}),
        "to_judge": Table({"position": NUMBER, "id": TEXT}, retained=True),
    },
    "category_means": {
        "category_means": Table({
            "category": TEXT,
            **{name: kind for name, kind in columns_of(Lane).items() if name != "weight"},
        }),
        "heartbeat": list_of(Heartbeat),
    },
    "review": {"review": list_of(Finding)},
    "tasks": {
        "tasks": Table(columns_of(Task), retained=True, defaults=column_defaults(Task)),
        "task_alerts": list_of(Alert),
    },
    "problems": {
        "problems": list_of(Problem),
        "added_lines": Table({"id": TEXT, "texts": TEXT, "fingerprint": HASH}),
    },
    "steering_weights": {
        "steering_weights": Table(
            {"position": NUMBER, "category": TEXT, "weight": REAL, "advice": TEXT}
        ),
        "blockers": list_of(Blocker),
    },
    "diversity": {"diversity": list_of(Diversity)},
    "friction": {"friction": list_of(Friction)},
    "pr_queue": {"pr_queue": list_of(PrQueue)},
    "changes": {
        "changes": list_of(Change),
        "instruction_edits": Table({**columns_of(Edit), "fingerprint": HASH}, retained=True),
    },
    # What the next run is compared with. The advice itself is a file.
    "recommendation": {
        "published_sessions": Table({
            "id": TEXT, "time": TIME, "source": HASH, "journal_key": TEXT, "transcript_id": TEXT,
            "git": TEXT,
        }, retained=True),
        "accepted_grades": Table(
            {"id": TEXT, "grade": REAL, "source": HASH, "grader": TEXT}, retained=True
        ),
        "accepted_grader": list_of(GraderVersion, retained=True),
        "shifts_seen": Table({"grader": TEXT, **list_of(SliceShift).columns}, retained=True),
        "notices": list_of(Notice, retained=True),
    },
    "search_index": {},
    "report": {},
}
# fmt: on
