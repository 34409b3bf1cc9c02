"""Functions that turn a session's inputs into table rows. They run in worker processes."""

from collections import defaultdict

from trimtab.core.session import fields_of
from trimtab.grading.category import Category
from trimtab.grading.describe import Opinion
from trimtab.grading.grader import Grader
from trimtab.grading.judge.content_key import content_key, is_bare
from trimtab.grading.novelty import Novelty, Trace, novelty_of
from trimtab.grading.session_inputs import SessionInputs
from trimtab.inputs.git.work import GitWork
from trimtab.inputs.journals.entry import Entry
from trimtab.inputs.journals.pages import with_pages
from trimtab.inputs.records.record import Record
from trimtab.inputs.transcripts.health.score import Health
from trimtab.inputs.transcripts.transcript import Transcript
from trimtab.settings import Settings
from trimtab.storage.json_values import Row, from_json, to_json


def session_inputs(row: Row, settings: Settings) -> SessionInputs:
    """Build a session's inputs from a row of `queries.WITH_INPUTS`."""
    git = from_json(GitWork, row["git"]) or GitWork()
    journal = git.account or from_json(Entry, row["entry"])
    if journal and row["other_pages"]:
        pages = (from_json(Entry, page) for page in row["other_pages"])
        journal = with_pages(journal, [page for page in pages if page])
    return SessionInputs(
        id=row["id"],
        time=row["time"],
        grading=settings.grading,
        time_source=row["time_source"],
        not_steering=row["not_steering"],
        record=from_json(Record, row["record"]),
        agent=row["agent"],
        headline=row["headline"],
        has_stock_title=row["has_stock_title"],
        journal=journal,
        journal_path=row["journal_key"],
        journal_files=git.journal_files,
        recurring=frozenset(row["recurring"] or ()),
        transcript=from_json(Transcript, row["transcript"]),
        transcript_path=row["transcript_path"],
        health=from_json(Health, row["health"]),
        unreadable=row["unreadable"],
        settled=row["settled"],
        cut_off=row["cut_off"],
        compared=from_json(Novelty, row.get("novelty")),
        commits=git.commits,
        git_covers=git.is_complete,
        net=git.net,
        missing_commits=git.missing_commits,
        git_harness=git.harness,
        git_model=git.model,
    )


def category_rows(grader: Grader, row: Row) -> list[Row]:
    category = grader.categorise(session_inputs(row, grader.settings), row["label"])
    return [fields_of(category) | {"label": row["label"]}]


def grade_rows(grader: Grader, row: Row) -> list[Row]:
    category = Category(
        row["category"],
        row["secondary"],
        row["category_source"],
        row["confidence"],
        tuple(row["category_reasons"]),
    )
    opinion = Opinion(*(row[name] for name in Opinion._fields))
    session = grader.grade(session_inputs(row, grader.settings), category, opinion, row["rating"])
    return [fields_of(session) | {"source": row["source"]}]


def key_rows(settings: Settings, row: Row) -> list[Row]:
    session = session_inputs(row, settings)
    return [
        {"content_key": content_key(session), "title": session.title, "is_bare": is_bare(session)}
    ]


def novelty_rows(settings: Settings, stretch: list[Row]) -> list[Row]:
    """A novelty row for each session that is `due`. The others are only compared against."""
    earlier: defaultdict[tuple[str | None, bool], list[Trace]] = defaultdict(list)
    built = []
    for row in stretch:
        trace, fleet = session_inputs(row, settings).trace(), row["not_steering"]
        if row["due"]:
            novelty = to_json(Novelty, novelty_of(trace, earlier[fleet, row["has_words"]]))
            built.append({"id": row["id"], "novelty": novelty, "fingerprint": row["fingerprint"]})
        # A session with text is compared with others that have text; one without, with all.
        for has_words in {False, row["has_words"]}:
            earlier[fleet, has_words].append(trace)
    return built
