"""Extracts a session's searchable texts (*passages*). This runs in worker processes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from trimtab.core.errors import InputError
from trimtab.core.redaction import redact
from trimtab.core.repository import Repository
from trimtab.core.text import printable
from trimtab.grading.session_inputs import SessionInputs
from trimtab.grading.tables.rows import session_inputs
from trimtab.inputs.git.messages import read_messages
from trimtab.search.index import Kind, Passage
from trimtab.settings import Settings
from trimtab.storage.json_values import Row

HASH_CHARS = 10
BULK_FROM = 100
"""A commit that changes this many files is not taken to be about any one of them."""


def passages_of(
    settings: Settings, repository: Repository | None, rows: Sequence[Row]
) -> list[tuple[str, str, list[Passage]]]:
    """Each session's id, fingerprint and passages."""
    sessions, messages = [session_inputs(row, settings) for row in rows], {}
    with suppress(InputError):  # The `commits` asset reports a repository that git cannot read.
        messages = read_messages(repository, {c.id for it in sessions for c in it.commits})
    return [
        (row["id"], row["fingerprint"], [it for it in _passages(session, messages) if it.text])
        for row, session in zip(rows, sessions, strict=True)
    ]


def _passages(session: SessionInputs, messages: Mapping[str, str]) -> Iterator[Passage]:
    """The session's passages, starting with the kinds that make the best excerpts."""
    journal, transcript, record = session.journal, session.transcript, session.record

    def passage(kind: Kind, source: str | None, *lines: str | None) -> Passage:
        return Passage(kind, source or session.id, redact(printable(_joined(lines))))

    commits = session.commits or (transcript.evidence.commits if transcript else ())
    for commit in reversed(commits):
        yield passage("commit", commit.id[:HASH_CHARS], commit.subject)
    yield passage("title", session.journal_path or session.transcript_path, session.title)
    for commit in reversed(commits):
        kind: Kind = "files" if len(commit.paths) < BULK_FROM else "bulk edit"
        yield passage(kind, commit.id[:HASH_CHARS], *commit.paths)
    for commit in reversed(commits):
        body = messages.get(commit.id, "").partition("\n")[2]
        yield Passage("message", commit.id[:HASH_CHARS], body.strip())
    if transcript:
        path = session.transcript_path
        yield passage("files", path, *transcript.evidence.files)
        yield passage("request", path, transcript.title, transcript.prompt)
        yield passage("reply", path, transcript.last_message)
        yield passage("command", path, *transcript.commands)
        yield passage("error", path, *(f"{it.call}\n{it.error}" for it in transcript.failures))
    if journal:
        # `text` is empty if the file was deleted before Trimtab began to store that field.
        text = journal.text or _joined(section.text for section in journal.sections)
        source = session.journal_path or next(iter(session.journal_files), session.id)
        yield Passage("journal", source, _joined([journal.title, text]))
    if record:
        words = record.session_name, *(record.deliverables or ()), record.failure_reason
        yield passage("record", None, *words, record.error)
    names = [
        session.id,
        session.agent,
        session.journal_path,
        session.git_harness,
        session.git_model,
    ]
    names += (name for it in (record, transcript, journal) if it for name in (it.harness, it.model))
    yield passage("names", None, *names, *(commit.id for commit in commits))


def _joined(lines: Iterable[str | None]) -> str:
    return "\n".join(dict.fromkeys(filter(None, lines)))
