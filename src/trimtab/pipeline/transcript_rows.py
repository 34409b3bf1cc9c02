"""Turns one transcript file into warehouse rows. This runs in worker processes."""

from pathlib import Path
from zoneinfo import ZoneInfo

import orjson

from trimtab.core.errors import Skipped
from trimtab.core.text import one_line
from trimtab.inputs.transcripts.parse import read_transcript
from trimtab.pipeline.parsers import Job, Parsed, as_input_error, hash64


def parse_transcript_file(job: Job) -> Parsed:
    about = {"file": job.file, "modified": job.modified, "source": hash64(job.stamp)}
    try:
        file = read_transcript(Path(job.file), ZoneInfo(job.timezone))
        stored = [orjson.dumps(part, default=tuple).decode() for part in file.parts]
    except Exception as error:
        problem = as_input_error(error)
        if problem.reason == "not_a_transcript":
            return Parsed(job, [], [problem.skipped(job.file)])
        row = {"key": job.file, "unreadable": one_line(problem.detail, 300), "links": []}
        return Parsed(
            job, [{**row, **about, "fingerprint": hash64(problem.detail + job.stamp)}], []
        )
    rows = [
        {"key": f"{job.file}#{n}", "links": part.links, "part": text, "fingerprint": hash64(text)}
        | about
        for n, (part, text) in enumerate(zip(file.parts, stored, strict=True))
    ]
    skipped = list(file.skipped)
    if not rows:
        skipped.append(Skipped(job.file, None, "not_a_transcript", "holds no session"))
    return Parsed(job, rows, skipped)
