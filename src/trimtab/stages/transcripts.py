"""`transcripts`: the signals of each file. They stay when the harness deletes the file."""

import os
from collections.abc import Callable, Iterable, Sequence

from trimtab.stages import ingest
from trimtab.stages.parsers import Job, Parsed
from trimtab.stages.run import Facts, Run
from trimtab.warehouse.store import Warehouse

STAGE = "transcripts"

ParseMany = Callable[[Sequence[Job]], Iterable[Parsed]]


def read_transcripts(warehouse: Warehouse, run: Run, parse: ParseMany) -> Facts:
    run.survey.include_named(named_by_records(warehouse, run))
    ingest.show_listing(warehouse, STAGE, run.survey.transcripts)
    ingest.forget_missing(warehouse, STAGE, "listed", keep="part IS NOT NULL")
    jobs = ingest.changed_files(warehouse, run, STAGE)
    # A file deleted since it was listed must not replace its stored signals with an error.
    results = (parsed for parsed in parse(jobs) if not _vanished(parsed))
    ingest.store_parsed(warehouse, run, STAGE, results, len(jobs))
    return {
        "files_read": len(jobs),
        "not_understood": warehouse.count(f"{STAGE} WHERE unreadable IS NOT NULL"),
        "kept_after_deletion": warehouse.count(f"{STAGE} ANTI JOIN listed USING (file)"),
    }


def named_by_records(warehouse: Warehouse, run: Run) -> list[str]:
    """A record may lead to a transcript in the workspace, but never to a file outside it."""
    inside = os.path.join(run.workspace, "")
    named = warehouse.column(
        "SELECT DISTINCT trajectory_path FROM session_records "
        "WHERE starts_with(trajectory_path, ?) AND NOT is_under(trajectory_path, ?) ORDER BY ALL",
        inside,
        run.survey.sources.transcripts,
    )
    return [
        path
        for path in named
        if os.path.realpath(path).startswith(inside) and not os.path.isdir(path)
    ]


def _vanished(parsed: Parsed) -> bool:
    return any("unreadable" in row for row in parsed.rows) and not os.path.exists(parsed.job.file)
