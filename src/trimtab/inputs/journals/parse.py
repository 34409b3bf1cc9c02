"""Parses a journal file into entries. The result depends only on its text, path and time zone."""

import dataclasses
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, timedelta, tzinfo
from itertools import pairwise
from pathlib import Path, PurePosixPath

import orjson

from trimtab.core.errors import InputError
from trimtab.core.limits import MAX_SEARCHED_ENTRY_CHARS
from trimtab.core.redaction import excerpt, redact
from trimtab.core.text import one_line, printable
from trimtab.core.text_files import read_text
from trimtab.core.versions import digest as digest_of
from trimtab.inputs.agent_names import AGENT_FIELDS
from trimtab.inputs.front_matter import split_front_matter
from trimtab.inputs.journals import fields, moments
from trimtab.inputs.journals.blockers import journal_blockers
from trimtab.inputs.journals.boilerplate import line_hash
from trimtab.inputs.journals.deeds import deeds_in
from trimtab.inputs.journals.digest import digest
from trimtab.inputs.journals.entry import Entry
from trimtab.inputs.journals.headings import NUMBERED_SESSION, subject_of
from trimtab.inputs.journals.markdown import read_blocks
from trimtab.inputs.journals.splitting import Piece, counts_sessions, split_sessions
from trimtab.inputs.journals.stances import read_stances
from trimtab.inputs.journals.statements import Content, read_content

__all__ = [
    "Entry", "parse_account", "parse_journal", "parse_with_sources", "read_journal", "still_headed",
]  # fmt: skip

_TEMPLATE_NAME = re.compile(r"(?i)[_.]?(?:[a-z]+[-_.])?template")
_PLACEHOLDER = re.compile(r"(?i)\{\{ ?(?:date|title|session)|yyyy-mm-dd|[\[<{](?:date|title)[\]>}]")
_DRAFT = re.compile(
    r"(?i)\W*(?:draft(?: (?:issue|pr|e-?mail|reply|comment))?(?:[:\]]| [-—–]|$)"
    r"|(?:\w+ )?(?:issue|pr|pull request|e-?mail|reply|comment|message) draft\b)"
)
_POINTER = re.compile(r"(?i)(?:(?:moved|renamed) to|see|superseded by|merged into):? \S+\.md\W*$")
_KEY_LINE = re.compile(r"^[\w\"' -]{1,40}:", re.MULTILINE)


def read_journal(file: Path, path: str, zone: tzinfo = UTC) -> list[Entry]:
    return parse_journal(read_text(file), path, zone)


def parse_journal(text: str, path: str, zone: tzinfo = UTC) -> list[Entry]:
    """The file's sessions, in the order written. Raises InputError if it holds none."""
    return [entry for _, entry in parse_with_sources(text, path, zone, {})]


def parse_with_sources(
    text: str, path: str, zone: tzinfo, known: Mapping[int, Entry]
) -> list[tuple[int, Entry]]:
    """Returns (hash of the source text, entry) for each session in the file.

    `known` is an earlier result for the same file, whose unchanged entries are not parsed again.
    """
    source = _hash(text)
    file = PurePosixPath(printable(path))
    if file.parent.name.lower().strip("_.") in ("template", "templates") or (
        _TEMPLATE_NAME.fullmatch(file.stem) and not file.stem.lower().startswith(("fix", "add"))
    ):
        raise InputError("template", "a template, not a session")
    text = _cleaned(text)
    front_matter, body = split_front_matter(text)
    if not _KEY_LINE.search(front_matter) or re.search(r"^(?:##|\*\*)", front_matter, re.MULTILINE):
        front_matter, body = "", text  # Not front matter, but prose between two `---` rules.
    when = moments.read_path(str(file))
    is_a_day = when.source == "name" and when.clock is None and not counts_sessions(file.stem)
    pieces = split_sessions(read_blocks(body), is_a_day)
    if len(pieces) == 1:
        return [(source, _only_entry(pieces[0], front_matter, file, zone))]
    if entries := _many_entries(pieces, front_matter, file, zone, known):
        return entries
    raise InputError("stub", "headings with nothing under them")


def parse_account(title: str, text: str) -> Entry:
    """Parses text that is not from a journal file, such as a run log's row, as an undated entry."""
    return _entry(title, read_content(read_blocks(_cleaned(text))), moments.PartialTime(), UTC)


def still_headed(text: str, anchors: Iterable[str]) -> set[str]:
    """The anchors whose headings are in the text, whether or not they still begin an entry."""
    slugs = {_slug(block.text) for block in read_blocks(_cleaned(text))}
    return {anchor for anchor in anchors if anchor.rpartition("-")[0] in slugs}


def _cleaned(text: str) -> str:
    text = printable(text).replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    if "PRIVATE KEY" in text:  # The one secret that spans lines; others are redacted line by line.
        text = redact(text)
    return text


def _hash(text: str) -> int:
    return int(digest_of(text), 16)


def _only_entry(piece: Piece, front_matter: str, file: PurePosixPath, zone: tzinfo) -> Entry:
    content = read_content(piece.blocks, front_matter)
    title = piece.title or content.fields.get("title", "")
    first_line = next((block.text[:80] for block in piece.blocks[:1] if block.kind == "line"), "")
    texts = [*fields.time_texts(content.fields, title), *piece.parents]
    if not subject_of(first_line):
        texts.append(first_line)
    when = moments.reconcile(moments.read_path(str(file)), moments.read_header(texts), zone)
    topic = subject_of(re.sub(r"[-_]", " ", file.stem))
    _refuse_if_no_session(title, content, file, is_dated=when.day is not None)
    entry = _entry(title or topic or file.stem, content, when, zone)
    adds_to_title = not set(topic.lower().split()) <= set(re.findall(r"\w+", entry.title.lower()))
    return dataclasses.replace(entry, topic=one_line(topic)) if adds_to_title else entry


def _refuse_if_no_session(
    title: str, content: Content, file: PurePosixPath, is_dated: bool
) -> None:
    if not is_dated and _PLACEHOLDER.search(f"{title} {content.fields.get('date', '')}"):
        raise InputError("template", "a template, not a session")
    is_draft = (
        _DRAFT.match(title)
        or content.fields.get("draft", "").lower() in ("true", "yes")
        or file.parent.name.lower().strip("_") == "drafts"
    )
    if is_draft and not _reports_work(content):
        raise InputError("draft", "a draft of some other text, not a session")
    if file.stem.lower() in ("readme", "index") and not is_dated:
        raise InputError("index", "describes the folder, not a session")
    said = any(not _POINTER.match(statement.text) for statement in content.statements)
    if not (
        said or content.status or subject_of(title) or fields.declared_category(content.fields)
    ):
        raise InputError("stub", "says nothing about a session")


def _reports_work(content: Content) -> bool:
    return "outcome" in content.fields or any(
        statement.part in ("execution", "deliverables") and any(deeds_in(statement))
        for statement in content.statements
    )


def _many_entries(
    pieces: list[Piece],
    front_matter: str,
    file: PurePosixPath,
    zone: tzinfo,
    known: Mapping[int, Entry],
) -> list[tuple[int, Entry]]:
    shared = read_content([], front_matter).fields
    of_file = moments.read_path(str(file)).filled_from(
        moments.read_header(fields.time_texts(shared, ""))
    )

    def read(piece: Piece) -> Entry | None:
        content = read_content(piece.blocks)
        if _PLACEHOLDER.search(piece.title) or not (
            content.statements or content.status or subject_of(piece.title)
        ):
            return None
        for key in ("harness", "model", "agent"):
            if key in shared:
                content.fields.setdefault(key, shared[key])
        texts = [*fields.time_texts(content.fields, piece.title), *piece.parents]
        when = moments.read_header(texts).filled_from(of_file._replace(clock=None))
        anchor = _anchor(piece, content)
        entry = _entry(piece.title or file.stem, content, when, zone)
        return dataclasses.replace(entry, anchor=anchor, under=_line(piece.parents[:1]))

    sources, entries = [], []
    for piece in pieces:
        source = _hash(orjson.dumps([shared, *piece]).decode())
        if entry := known.get(source) or read(piece):
            sources.append(source)
            entries.append(entry)
    return list(zip(sources, _placed(entries), strict=True))


def _line(texts: Sequence[str]) -> str:
    return one_line(redact(" ".join(texts)[:1000]), 200)


def _anchor(piece: Piece, content: Content) -> str:
    """An id for the entry in its file: the heading's words, and a hash in case headings repeat."""
    opening = [statement.text for statement in content.statements[:1]]
    identity = [*piece.parents, *fields.time_texts(content.fields, piece.title), *opening]
    return f"{_slug(piece.title)}-{line_hash(' '.join(identity), exact=True) & 0xFFFF:04x}"


def _slug(title: str) -> str:
    words = re.findall(r"[^\W_]+", redact(title[:200]).lower())
    return "-".join(words)[:40].strip("-") or "entry"


def _placed(entries: list[Entry]) -> list[Entry]:
    """Number the entries from the oldest, whichever end of the file that is."""
    entries = [_unplaced(entry) for entry in entries]
    trend = 0
    for one, other in pairwise(entries):
        if one.time and other.time and one.time != other.time:
            trend += 1 if other.time > one.time else -1
        else:
            first, second = _counters(one.title), _counters(other.title)
            trend += (second > first) - (second < first) if first and second else 0
    placed = []
    anchors: Counter[str] = Counter()
    for index, entry in enumerate(entries):
        position = len(entries) - 1 - index if trend < 0 else index
        time = entry.time
        if time and not entry.has_clock_time:
            time += timedelta(milliseconds=position)  # Keeps one day's entries in their order.
        anchors[entry.anchor] += 1
        anchor = entry.anchor + (f"~{anchors[entry.anchor]}" if anchors[entry.anchor] > 1 else "")
        placed.append(dataclasses.replace(entry, anchor=anchor, position=position, time=time))
    return placed


def _unplaced(entry: Entry) -> Entry:
    time = entry.time
    if time and not entry.has_clock_time:
        time -= timedelta(milliseconds=entry.position)
    return dataclasses.replace(entry, anchor=entry.anchor.partition("~")[0], position=0, time=time)


def _counters(title: str) -> list[int]:
    found = NUMBERED_SESSION.search(title)
    return [int(found[1])] if found and found[1].isdecimal() else []


def _whole_text(content: Content) -> str:
    """The entry's full text, redacted for searching.

    Backticks and bold marks help the redaction to find secrets, so they are removed only after it.
    """
    lines = [content.front_matter, *(block.written or block.text for block in content.blocks)]
    text = excerpt("\n".join(lines).strip(), MAX_SEARCHED_ENTRY_CHARS)
    return text.replace("**", "").replace("`", "")


def _entry(title: str, content: Content, when: moments.PartialTime, zone: tzinfo) -> Entry:
    title = _line([title])
    if not (subject_of(title) or content.statements):
        # Status reports are normally left out, but this entry has nothing else.
        content.statements = [dataclasses.replace(line, part="body") for line in content.status]
    sections, deeds, line_hashes = digest(title, content.statements)
    return Entry(
        title=title,
        time=when.moment(zone),
        time_source=when.source if when.day else None,
        has_clock_time=when.day is not None and when.clock is not None,
        is_zone_assumed=bool(when.day and when.clock and not when.zone) and str(zone) == "UTC",
        session_id=fields.declared_id(content.fields, title),
        category=fields.declared_category(content.fields),
        agent=fields.first_of(content.fields, *AGENT_FIELDS),
        harness=fields.first_of(content.fields, "harness", "backend"),
        model=fields.first_of(content.fields, "model", "llm"),
        duration_seconds=fields.declared_duration(content.fields),
        sections=sections,
        text=_whole_text(content),
        deeds=deeds,
        stances=read_stances(title, content, deeds),
        blockers=journal_blockers(content.blocks, content.statements),
        line_hashes=line_hashes,
        warning=None if when.day else when.problem,
    )
