"""Turns one transcript file into warehouse rows. This runs in worker processes."""

from pathlib import Path
from zoneinfo import ZoneInfo

import orjson

from trimtab.core.errors import Skipped
from trimtab.core.text import one_line
from trimtab.inputs.transcripts.parse import read_transcript
from trimtab.pipeline.parsers import Job, Parsed, as_input_error, hash64
from trimtab.storage.json_values import Row


def parse_transcript_file(job: Job) -> Parsed:
    about = {"file": job.file, "modified": job.modified}
    try:
        file = read_transcript(Path(job.file), ZoneInfo(job.timezone))
        stored = [orjson.dumps(part, default=tuple).decode() for part in file.parts]
    except Exception as error:
        problem = as_input_error(error)
        if problem.reason == "not_a_transcript":
            return Parsed(job, [], [problem.skipped(job.file)])
        row: Row = {"key": job.file, "unreadable": one_line(problem.detail, 300), "links": []}
        row |= {"source": _source(job.file, job), "fingerprint": hash64(problem.detail + job.stamp)}
        return Parsed(job, [row | about], [])
    rows = [
        {"key": f"{job.file}#{n}", "links": part.links, "part": text, "fingerprint": hash64(text)}
        | {"source": _source(part.session_id, job), **about}
        for n, (part, text) in enumerate(zip(file.parts, stored, strict=True))
    ]
    skipped = list(file.skipped)
    if not rows:
        skipped.append(Skipped(job.file, None, "not_a_transcript", "holds no session"))
    return Parsed(job, rows, skipped)


def _source(name: str, job: Job) -> int:
    """A log only grows, so its size stands for its content. Its times change with each copy."""
    return hash64(f"{name}:{job.size}")
