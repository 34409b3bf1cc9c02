"""`search.sqlite`, the full-text index of sessions. It can be read while a run is in progress."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

import orjson

from trimtab.core.errors import TrimtabError
from trimtab.search.words import LINE_END, Term, simplified

Kind = Literal[
    "commit", "title", "files", "bulk edit", "message", "request", "journal", "reply", "record",
    "command", "error", "names", "problem",
]  # fmt: skip
OF_ITS_WORK: tuple[Kind, ...] = ("commit", "title", "files")
"""A match in these kinds shows that a session worked on a subject, not just mentioned it."""

_WAIT_SECONDS = 30
# `words` stores no copy of the text. `passages` is a separate table to keep `sessions` small.
_SCHEMA = """
    CREATE TABLE made_by (version TEXT);
    CREATE TABLE sessions (number INTEGER PRIMARY KEY, id TEXT UNIQUE, fingerprint TEXT);
    CREATE TABLE passages (number INTEGER PRIMARY KEY, document BLOB);
    CREATE VIRTUAL TABLE words USING fts5(work, rest, content='', columnsize=0, tokenize=ascii);"""


class Passage(NamedTuple):
    kind: Kind
    source: str
    """A commit's hash, the path of a journal or a transcript, or the session's id."""
    text: str


class SearchIndex:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def start(self, version: str) -> None:
        self.database.executescript(_SCHEMA)
        self.database.execute("INSERT INTO made_by VALUES (?)", [version])

    def version(self) -> str:
        return str(self.database.execute("SELECT max(version) FROM made_by").fetchone()[0])

    def fingerprints(self) -> dict[str, str]:
        return dict(self.database.execute("SELECT id, fingerprint FROM sessions"))

    def add(self, session_id: str, fingerprint: str, passages: Sequence[Passage]) -> None:
        run = self.database.execute
        number = run(
            "INSERT INTO sessions VALUES (NULL, ?, ?)", [session_id, fingerprint]
        ).lastrowid
        run("INSERT INTO passages VALUES (?, ?)", [number, orjson.dumps(passages, default=tuple)])
        run("INSERT INTO words (rowid, work, rest) VALUES (?, ?, ?)", [number, *_columns(passages)])

    def remove(self, session_id: str) -> None:
        run, columns = self.database.execute, _columns(self.passages(session_id))
        [(number,)] = run("SELECT number FROM sessions WHERE id = ?", [session_id])
        forget = "INSERT INTO words (words, rowid, work, rest) VALUES ('delete', ?, ?, ?)"
        run(forget, [number, *columns])
        run("DELETE FROM passages WHERE number = ?", [number])
        run("DELETE FROM sessions WHERE number = ?", [number])

    def passages(self, session_id: str) -> list[Passage]:
        query = "SELECT document FROM sessions JOIN passages USING (number) WHERE id = ?"
        rows = self.database.execute(query, [session_id])
        return [Passage(*fields) for (document,) in rows for fields in orjson.loads(document)]

    def matching(self, terms: Iterable[Term], *, in_its_work: bool = False) -> str:
        """The ids of the sessions that have every term, as a JSON array."""
        # Terms contain no punctuation, so they cannot close the quotes or act as FTS5 operators.
        wanted = " ".join(f'"{term.words}"' + "*" * term.is_prefix for term in terms)
        query = """SELECT json_group_array(id) FROM sessions
                   WHERE number IN (SELECT rowid FROM words WHERE words MATCH ?)"""
        wanted = f"work: ({wanted})" if in_its_work else wanted
        return str(self.database.execute(query, [wanted]).fetchone()[0])


@contextmanager
def open_index(path: Path) -> Iterator[SearchIndex]:
    if not path.exists():
        raise TrimtabError(f"There is no search index in {path.parent} yet. Run `trimtab run`.")
    try:
        with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as database:
            database.execute("PRAGMA secure_delete = on")
            yield SearchIndex(database)
    except sqlite3.DatabaseError as error:
        raise TrimtabError(
            f"{path} cannot be used: {error}. `trimtab run --force` writes it again."
        ) from error


def _columns(passages: Sequence[Passage]) -> list[str]:
    work = "\n".join(it.text for it in passages if it.kind in OF_ITS_WORK)
    rest = "\n".join(it.text for it in passages if it.kind not in OF_ITS_WORK)
    return [simplified(text).replace("\n", f" {LINE_END} ") for text in (work, rest)]
