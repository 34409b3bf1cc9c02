"""Turns one journal file into warehouse rows. This runs in worker processes."""

from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import orjson

from trimtab.core.errors import Skipped
from trimtab.core.text_files import read_text
from trimtab.inputs import names
from trimtab.inputs.journals.entry import Entry
from trimtab.inputs.journals.parse import parse_with_sources
from trimtab.pipeline.parsers import Job, Parsed, as_input_error, hash64


def parse_journal_file(job: Job, known: Mapping[int, Entry] | None = None) -> Parsed:
    path = names.relative_to(job.workspace, job.file)
    try:
        text = read_text(Path(job.file))
        entries = parse_with_sources(text, path, ZoneInfo(job.timezone), known or {})
    except Exception as error:
        return Parsed(job, [], [as_input_error(error).skipped(path)])
    if not entries:
        return Parsed(job, [], [Skipped(path, None, "stub", "holds no session")])
    # A file of many sessions names none of them.
    file_names = names.of_journal(job.file) + names.in_file_name(path) if len(entries) == 1 else []
    rows = []
    for source, entry in entries:
        stored = orjson.dumps(entry).decode()
        rows.append(
            {
                "key": f"{path}#{entry.anchor}" if entry.anchor else path,
                "file": job.file,
                "title": entry.title,
                "time": entry.time or job.modified + timedelta(milliseconds=entry.position),
                "position": entry.position,
                "warning": entry.warning,
                "time_source": entry.time_source if entry.time else "mtime",
                "has_clock_time": bool(entry.time and entry.has_clock_time),
                "declared_category": entry.category,
                "names": sorted({*file_names, *names.by_id(entry.session_id)}),
                "line_hashes": entry.line_hashes,
                "entry": stored,
                "source": source,
                "fingerprint": hash64(stored),
            }
        )
    return Parsed(job, rows, [])
