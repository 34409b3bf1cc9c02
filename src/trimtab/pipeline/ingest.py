"""Keeps account of which files were read, and of what was skipped in them."""

import logging
from collections.abc import Iterable, Sequence
from itertools import islice

from trimtab.core.errors import Skipped
from trimtab.core.redaction import redact
from trimtab.inputs.inventory import Listing, is_failed_read
from trimtab.pipeline.parsers import Job, Parsed
from trimtab.pipeline.run import Run
from trimtab.storage.warehouse import BATCH_ROWS, Warehouse

MIN_BATCH_FILES = 128

progress = logging.getLogger("trimtab.progress")


def show_listing(warehouse: Warehouse, stage: str, listing: Listing) -> None:
    """Lend the files to SQL as `listed`, and record what could not even be listed."""
    warehouse.as_view("listed", file=listing.stamps, stamp=listing.stamps.values())
    with warehouse.transaction():
        warehouse.execute("DELETE FROM skipped WHERE stage = ? AND file IS NULL", stage)
        record_skipped(warehouse, stage, [(None, item) for item in listing.skipped])


def changed_files(warehouse: Warehouse, run: Run, stage: str, listed: str = "listed") -> list[Job]:
    stamps = warehouse.pairs(
        f"SELECT file, stamp FROM {listed} AS l ANTI JOIN files_read AS r "
        "ON r.stage = ? AND r.file = l.file AND r.fingerprint = l.stamp || '@' || ? ORDER BY file",
        stage,
        run.versions[stage],
    )
    return [run.job(file, stamp) for file, stamp in stamps.items()]


def forget_missing(warehouse: Warehouse, stage: str, listed: str, *, keep: str = "false") -> None:
    """Drop what came from files that are gone, but for the rows that match `keep`."""
    gone = f"file NOT IN (SELECT file FROM {listed})"
    with warehouse.transaction():
        warehouse.execute(f"DELETE FROM {stage} WHERE {gone} AND NOT ({keep})")
        for table in ("files_read", "skipped"):
            warehouse.execute(
                f"DELETE FROM {table} WHERE stage = ? AND file IS NOT NULL AND {gone}", stage
            )


def store_parsed(
    warehouse: Warehouse, run: Run, stage: str, results: Iterable[Parsed], total: int
) -> None:
    """Each batch is one transaction, so a run that is killed keeps what it had read.

    A read that failed replaces nothing that an earlier one stored.
    """
    results = iter(results)
    done = 0
    while batch := list(islice(results, max(MIN_BATCH_FILES, min(total // 8, BATCH_ROWS)))):
        with warehouse.transaction():
            mark_read(warehouse, run, stage, batch, [len(parsed.rows) for parsed in batch])
            warehouse.execute(
                f"DELETE FROM {stage} WHERE file IN (FROM just_read EXCEPT FROM failed)"
            )
            kept = warehouse.column(f"FROM failed SEMI JOIN {stage} USING (file)")
            warehouse.insert(
                stage, [row for p in batch if p.job.file not in kept for row in p.rows]
            )
        done += len(batch)
        progress.info("%s: %s of %s files", stage, f"{done:,}", f"{total:,}")


def mark_read(
    warehouse: Warehouse, run: Run, stage: str, batch: Sequence[Parsed], rows_read: Sequence[int]
) -> None:
    version = run.versions[stage]
    warehouse.as_view("just_read", file=(parsed.job.file for parsed in batch))
    failed = {parsed.job.file for parsed in batch if _has_failed(parsed)}
    warehouse.as_view("failed", file=failed)
    run.inventory.unread |= failed
    for table in ("files_read", "skipped"):
        warehouse.execute(
            f"DELETE FROM {table} WHERE stage = ? AND file IN (SELECT file FROM just_read)", stage
        )
    warehouse.insert(
        "files_read",
        [
            {
                "stage": stage,
                "file": job.file,
                "fingerprint": None if job.file in failed else f"{job.stamp}@{version}",
                "rows_read": n,
            }
            for (job, _, _), n in zip(batch, rows_read, strict=True)
        ],
    )
    record_skipped(warehouse, stage, [(p.job.file, item) for p in batch for item in p.skipped])


def _has_failed(parsed: Parsed) -> bool:
    faults = [item.detail for item in parsed.skipped] + [r.get("unreadable") for r in parsed.rows]
    return any(map(is_failed_read, faults))


def record_skipped(
    warehouse: Warehouse, stage: str, skipped: Sequence[tuple[str | None, Skipped]]
) -> None:
    rows = [
        {"stage": stage, "file": file, **item._asdict(), "detail": redact(item.detail)}
        for file, item in skipped
    ]
    warehouse.insert("skipped", rows)
