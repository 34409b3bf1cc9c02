"""`transcripts`: the signals of each file. They stay when the harness deletes the file."""

import os
from collections.abc import Iterable, Sequence
from typing import Protocol

from trimtab.pipeline import ingest
from trimtab.pipeline.parsers import Job, Parsed, Parser
from trimtab.pipeline.queries import named_by_records
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.pipeline.transcript_rows import parse_transcript_file
from trimtab.storage.schema import HASH, TEXT, TIME, Table
from trimtab.storage.warehouse import Warehouse

NAME = "transcripts"


class Cluster(Protocol):
    def parse(self, parser: Parser, jobs: Sequence[Job], run: Run) -> Iterable[Parsed]: ...


def read_transcripts(warehouse: Warehouse, run: Run, cluster: Cluster) -> Facts:
    _follow_a_move(warehouse, run)
    run.inventory.include_named(named_by_records(warehouse, run))
    ingest.show_listing(warehouse, NAME, run.inventory.transcripts)
    ingest.forget_missing(warehouse, NAME, "listed", keep="part IS NOT NULL")
    jobs = ingest.changed_files(warehouse, run, NAME)
    # A file deleted since it was listed must not replace its stored signals with an error.
    results = (
        parsed
        for parsed in cluster.parse(parse_transcript_file, jobs, run)
        if not _vanished(parsed)
    )
    ingest.store_parsed(warehouse, run, NAME, results, len(jobs))
    run.warnings += [
        f"{root} is missing. Its sessions are kept, but no new one can be seen."
        for root in run.inventory.sources.transcripts
        if not os.path.exists(root) and warehouse.count(f"{NAME} WHERE is_under(file, [?])", root)
    ] + [
        f"{file} cannot be read. Its earlier signals are kept."
        for file in sorted(run.inventory.unread & {job.file for job in jobs})
        if warehouse.count(f"{NAME} WHERE file = ? AND part IS NOT NULL", file)
    ]
    return {
        "files_read": len(jobs),
        "not_understood": warehouse.count(f"{NAME} WHERE unreadable IS NOT NULL"),
        "kept_after_deletion": warehouse.count(f"{NAME} ANTI JOIN listed USING (file)"),
    }


def _follow_a_move(warehouse: Warehouse, run: Run) -> None:
    """When the workspace is moved or copied, its deleted transcripts come along."""
    here = os.path.join(run.workspace, "")
    with warehouse.transaction():
        if (before := warehouse.get("workspace", str)) not in (None, here):
            warehouse.execute(
                f"UPDATE {NAME} SET file = $2 || file[length($1) + 1:], "
                "key = $2 || key[length($1) + 1:], "
                "part = replace(part, to_json(file), to_json($2 || file[length($1) + 1:])) "
                "WHERE starts_with(file, $1) AND NOT is_under(file, $3)",
                before,
                here,
                run.inventory.sources.transcripts + run.inventory.sources.discovered,
            )
        warehouse.put("workspace", str, here)


def _vanished(parsed: Parsed) -> bool:
    return any("unreadable" in row for row in parsed.rows) and not os.path.exists(parsed.job.file)


STAGE = Stage(
    name=NAME,
    description=(
        "Signals from each transcript file, and from those that records point to. They outlive it."
    ),
    group="inputs",
    work=read_transcripts,
    deps=("session_records",),
    tables={
        NAME: Table(
            {
                "key": TEXT,
                "file": TEXT,
                "modified": TIME,
                "links": "VARCHAR[]",
                "unreadable": TEXT,
                "part": TEXT,
                "source": HASH,
                "fingerprint": HASH,
            },
            retained=True,
        )
    },
    settings=("inputs.timezone",),
    resources=("cluster",),
)
