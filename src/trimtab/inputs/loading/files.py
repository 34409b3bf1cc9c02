"""Tracks which files each Dagster asset has read, and what it skipped in them."""

import logging
from collections.abc import Iterable, Sequence
from itertools import islice

from trimtab.core.errors import Skipped
from trimtab.core.redaction import redact
from trimtab.inputs.inventory import FileList, is_failed_read
from trimtab.inputs.loading.parsers import InputFile, Parsed, input_files
from trimtab.inputs.workspace import Workspace
from trimtab.storage.warehouse import BATCH_ROWS, Warehouse

MIN_BATCH_FILES = 128

progress = logging.getLogger("trimtab.progress")


def show_listing(warehouse: Warehouse, listing: FileList) -> None:
    """Exposes the files to SQL as the view `listed`, and records what could not be listed."""
    warehouse.as_view("listed", file=listing.stamps, stamp=listing.stamps.values())
    replace_skipped(warehouse, listing.skipped)


def replace_skipped(warehouse: Warehouse, skipped: Iterable[Skipped]) -> None:
    """Replaces the asset's skipped items that are found anew each run, not stored with a file."""
    with warehouse.transaction():
        warehouse.execute(
            "DELETE FROM skipped WHERE asset = ? AND file IS NULL", warehouse.build.asset
        )
        _add_skipped(warehouse, [(None, item) for item in skipped])


def changed_files(
    warehouse: Warehouse, workspace: Workspace, listed: str = "listed"
) -> list[InputFile]:
    stamps = warehouse.pairs(
        f"SELECT file, stamp FROM {listed} AS l ANTI JOIN files_read AS r "
        "ON r.asset = ? AND r.file = l.file AND r.fingerprint = l.stamp || '@' || ?",
        warehouse.build.asset,
        workspace.readers_version,
    )
    return input_files(workspace, stamps)


def unread_files(warehouse: Warehouse) -> set[str]:
    """The files that could not be read because of an OS error. The next run tries them again."""
    faults = warehouse.pairs("SELECT path, detail FROM skipped WHERE asset = 'tasks'")
    tasks = {path for path, fault in faults.items() if is_failed_read(fault)}
    return tasks | set(warehouse.column("SELECT file FROM files_read WHERE fingerprint IS NULL"))


def forget_missing(warehouse: Warehouse, listed: str, *, keep: str) -> None:
    """Deletes the rows of files that are gone, except rows that match the SQL condition `keep`."""
    asset, gone = warehouse.build.asset, f"file NOT IN (SELECT file FROM {listed})"
    with warehouse.transaction():
        warehouse.execute(f"DELETE FROM {asset} WHERE {gone} AND NOT ({keep})")
        for table in ("files_read", "skipped"):
            warehouse.execute(
                f"DELETE FROM {table} WHERE asset = ? AND file IS NOT NULL AND {gone}", asset
            )


def store_parsed(
    warehouse: Warehouse, workspace: Workspace, results: Iterable[Parsed], total: int
) -> list[str]:
    """Stores the parsed rows, one transaction per batch, so a killed run keeps what it had read.

    Returns the files whose read failed. Their rows from an earlier read are kept.
    """
    asset, results, done, failed = warehouse.build.asset, iter(results), 0, list[str]()
    while batch := list(islice(results, max(MIN_BATCH_FILES, min(total // 8, BATCH_ROWS)))):
        with warehouse.transaction():
            failed += mark_read(warehouse, workspace, batch, [len(it.rows) for it in batch])
            warehouse.execute(
                f"DELETE FROM {asset} WHERE file IN (FROM just_read EXCEPT FROM failed)"
            )
            kept = warehouse.column(f"FROM failed SEMI JOIN {asset} USING (file)")
            warehouse.insert(
                asset, [row for p in batch if p.input_file.path not in kept for row in p.rows]
            )
        done += len(batch)
        progress.info("%s: %s of %s files", asset, f"{done:,}", f"{total:,}")
    return sorted(failed)


def mark_read(
    warehouse: Warehouse, workspace: Workspace, batch: Sequence[Parsed], rows_read: Sequence[int]
) -> set[str]:
    """Records that these files were read, and returns those whose read failed.

    It also creates the views `just_read` (the whole batch) and `failed`.
    """
    asset, version = warehouse.build.asset, workspace.readers_version
    warehouse.as_view("just_read", file=(parsed.input_file.path for parsed in batch))
    failed = {parsed.input_file.path for parsed in batch if _has_failed(parsed)}
    warehouse.as_view("failed", file=failed)
    for table in ("files_read", "skipped"):
        warehouse.execute(
            f"DELETE FROM {table} WHERE asset = ? AND file IN (SELECT file FROM just_read)", asset
        )
    warehouse.insert(
        "files_read",
        [
            {
                "asset": asset,
                "file": input_file.path,
                "fingerprint": None
                if input_file.path in failed
                else f"{input_file.stamp}@{version}",
                "rows_read": n,
            }
            for (input_file, _, _), n in zip(batch, rows_read, strict=True)
        ],
    )
    _add_skipped(warehouse, [(p.input_file.path, item) for p in batch for item in p.skipped])
    return failed


def _has_failed(parsed: Parsed) -> bool:
    faults = [item.detail for item in parsed.skipped] + [r.get("unreadable") for r in parsed.rows]
    return any(map(is_failed_read, faults))


def _add_skipped(warehouse: Warehouse, skipped: Sequence[tuple[str | None, Skipped]]) -> None:
    asset = warehouse.build.asset
    rows = [
        {"asset": asset, "file": file, **item._asdict(), "detail": redact(item.detail)}
        for file, item in skipped
    ]
    warehouse.insert("skipped", rows)
