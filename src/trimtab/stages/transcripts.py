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
    _follow_a_move(warehouse, run)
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


def _follow_a_move(warehouse: Warehouse, run: Run) -> None:
    """When the workspace is moved or copied, its deleted transcripts come along."""
    here = os.path.join(run.workspace, "")
    with warehouse.transaction():
        if (before := warehouse.get("workspace", str)) not in (None, here):
            warehouse.execute(
                f"UPDATE {STAGE} SET file = $2 || file[length($1) + 1:], "
                "key = $2 || key[length($1) + 1:], "
                "part = replace(part, to_json(file), to_json($2 || file[length($1) + 1:])) "
                "WHERE starts_with(file, $1) AND NOT is_under(file, $3)",
                before,
                here,
                run.survey.sources.transcripts + run.survey.sources.discovered,
            )
        warehouse.put("workspace", str, here)


def _vanished(parsed: Parsed) -> bool:
    return any("unreadable" in row for row in parsed.rows) and not os.path.exists(parsed.job.file)
