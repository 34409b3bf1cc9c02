"""The sessions that the report lists: the newest, and older ones that the page links to.

A *lane* is a category of work.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import orjson

from trimtab.core.text import one_line
from trimtab.core.versions import digest as digest_of
from trimtab.grading.judge.verdicts import doubt
from trimtab.insights.problem import Problem
from trimtab.recommendation import Alert, Recommendation
from trimtab.report.digest.model import Digest, Item
from trimtab.report.dollars import session_cost_text
from trimtab.report.history import Graded
from trimtab.report.packed_passages import PackedPassages
from trimtab.report.spending import use_sql
from trimtab.search.index import SearchIndex
from trimtab.settings import Settings
from trimtab.storage.rows import Connection, fetch_dicts

# Together these leave room for the rest of the page under 5 MB, however wordy the sessions.
NEWEST_BYTES = 3_400_000
CITED_BYTES = 900_000
MAX_CITED, CITED_BY_DIGEST = 1000, 5
MAX_COMMITS, MAX_SUBJECT_CHARS = 8, 120

_FIELDS = f"""
    id, strftime(time, '%Y-%m-%d %H:%M') AS at, time_source, title, agent, harness, model, project,
    duration_seconds, tokens, journal_path, transcript_path, not_steering, category, secondary,
    category_source, confidence, category_reasons, recommended_category, grade, grade_source,
    grade_parts, grade_reasons, ungraded_reason, kind, evidence_grade, rating,
    cost_usd, cost_source, unpriced_tokens, git_lines, len(commit_ids) AS commit_count,
    [commit[:7] FOR commit IN commit_ids[:{MAX_COMMITS}]] AS commits,
    commit_subjects[:{MAX_COMMITS}] AS subjects, nullif(len(commit_subjects), 0) AS subject_count,
    judge, judge_score, judge_reason, judge_failure,
    outcome, outcome_confidence, tool_calls, tool_failures, retries, edit_churn,
    max_failure_streak, compactions, mid_task_compactions, context_pressure_max, health_score,
    health_grade, penalties, basis"""

Selections = dict[str, list[str]]
"""The ids of the sessions that each link on the page selects, keyed by names like `lane=code`."""


@dataclass(frozen=True, slots=True)
class Listing:
    json: str = "[]"
    """The sessions as JSON, newest first, escaped for use inside a script element."""
    passages: str = ""
    """The text for the page's search: a line of JSON for each session, deflated and in base64."""
    newest: int = 0
    back_to: str = ""
    cited: int = 0
    """How many older sessions are listed because the page links to them."""
    sizes: Counter[str] = field(default_factory=Counter)
    """How many sessions of each selection are listed."""


def list_sessions(
    connection: Connection,
    index: SearchIndex | None,
    problems: Sequence[Problem],
    selections: Selections,
    set_aside: Collection[str],
    settings: Settings,
) -> Listing:
    member_of: dict[str, list[str]] = {}
    for name, ids in selections.items():
        for session_id in ids:
            member_of.setdefault(session_id, []).append(name)
    cited = _worth_listing(selections, settings.steering.lane_window)
    limit = settings.report.listed_sessions
    rows = fetch_dicts(
        connection,
        f"""
        SELECT {_FIELDS}, {use_sql(settings)} AS use FROM sessions WHERE id IN (
            (SELECT id FROM sessions ORDER BY time DESC, id DESC LIMIT ?)
            UNION SELECT unnest(from_json(?, '["VARCHAR"]')))
        ORDER BY time DESC, id DESC""",
        limit,
        orjson.dumps(list(cited)).decode(),
    )

    documents: list[bytes] = []
    sizes: Counter[str] = Counter()
    packed = PackedPassages(index, problems)
    newest = listed_bytes = 0
    for position, row in enumerate(rows):
        row["selections"] = member_of.get(row["id"])
        row["subjects"] = [one_line(text, MAX_SUBJECT_CHARS) for text in row["subjects"]] or None
        row["cost"] = session_cost_text(row)
        del row["cost_source"], row["unpriced_tokens"]
        row["set_aside"] = row["id"] in set_aside or None
        row["doubt"] = doubt(row["judge_score"], row["evidence_grade"], row["kind"], settings.judge)
        document = orjson.dumps({name: value for name, value in row.items() if value is not None})
        document = document.replace(b"<", b"\\u003c")  # No text can end the script element.
        size = listed_bytes + len(document) + packed.size
        if position == newest < limit and size <= NEWEST_BYTES:
            newest += 1
        elif row["id"] not in cited or size > NEWEST_BYTES + CITED_BYTES:
            continue
        documents.append(document)
        listed_bytes += len(document)
        packed.add(row["id"])
        sizes.update([f"use={row['use']}", *(row["selections"] or ())])
        if row["agent"]:
            sizes[f"agent={row['agent']}"] += 1
    return Listing(
        json=f"[{b','.join(documents).decode()}]",
        passages=packed.finish(),
        newest=newest,
        back_to=rows[newest - 1]["at"] if newest else "",
        cited=len(documents) - newest,
        sizes=sizes,
    )


def _worth_listing(selections: Selections, lane_window: int) -> set[str]:
    """The ids of linked sessions that should be listed even if they are not among the newest.

    The digest's sessions are mostly recent anyway, so each of its links adds only a few.
    """
    each = max(MAX_CITED // max(len(selections), 1), lane_window)
    return {
        session_id
        for name, ids in selections.items()
        for session_id in (ids[:CITED_BY_DIGEST] if name.startswith("digest=") else ids[-each:])
    }


def link_name(cause: Alert | Problem | Item) -> str:
    """A short name for the link to an alert, a problem or a digest item.

    It depends on content, not position, so that a saved link never leads to something else.
    """
    if isinstance(cause, Alert):
        return digest_of(cause.check, *cause.subject.values())[:6]
    if isinstance(cause, Problem):
        return cause.id or digest_of(cause.title)[:6]
    return digest_of(cause.text)[:6]


def cited_sessions(
    alerts: Sequence[Alert], problems: Sequence[Problem], digest: Digest | None
) -> Selections:
    items = [item for section in digest.sections() for item in section.items] if digest else []
    causes: dict[str, Sequence[Alert | Problem | Item]]
    causes = {"alert": alerts, "problem": problems, "digest": items}
    return {
        f"{kind}={link_name(cause)}": cause.session_ids
        for kind, listed in causes.items()
        for cause in listed
        if cause.session_ids
    }


def lane_sessions(graded: Sequence[Graded], advice: Recommendation, window: int) -> Selections:
    """For each category, the sessions that make up its average, and its idle sessions."""
    newest = advice.heartbeat.session_ids[-1:]
    end = next((n + 1 for n, session in enumerate(graded) if session.id in newest), 0)
    found = defaultdict(list)
    for session in graded[:end][-window:]:
        found[f"{'idle' if session.is_idle else 'lane'}={session.category}"].append(session.id)
    # During a hold the advice is older than the sessions, so keep only lists whose sizes still
    # match.
    return {
        name: found[name]
        for category, lane in advice.categories.items()
        for name, size in ((f"lane={category}", lane.n), (f"idle={category}", lane.idle))
        if len(found[name]) == size > 0
    }
