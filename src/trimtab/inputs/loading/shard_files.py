"""Exchanges batches (shards) of transcripts with remote workers through a shared folder.

An *order* is a JSON file that lists the transcripts to parse. Its *answer* is a Parquet file of
rows.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import duckdb
import orjson

from trimtab.core.errors import Skipped, TrimtabError
from trimtab.core.versions import READERS, code_version
from trimtab.inputs.loading.parsers import InputFile, Parsed, parse_transcript_file
from trimtab.storage.files import replacing, write_atomically
from trimtab.storage.rows import CONNECTION_CONFIG, select_rows, unglobbed

_COLUMNS = {"file": "VARCHAR", "rows": "VARCHAR", "skipped": "VARCHAR"}


def write_orders(folder: Path, shards: Sequence[Sequence[InputFile]]) -> None:
    for number, shard in enumerate(shards):
        order = {
            "readers": code_version(*READERS),
            "files": [list(input_file) for input_file in shard],
        }
        write_atomically(folder / f"shard_{number}.json", orjson.dumps(order))


def fill_order(order_file: Path) -> int:
    """Parses an order's files on a worker, and writes the answer atomically."""
    order = orjson.loads(order_file.read_bytes())
    if order["readers"] != code_version(*READERS):
        raise TrimtabError("This worker runs another version of Trimtab than the pipeline does.")
    parsed = [parse_transcript_file(InputFile(*input_file)) for input_file in order["files"]]
    answers = [
        {
            "file": input_file.path,
            "rows": orjson.dumps(rows).decode(),
            "skipped": orjson.dumps([list(item) for item in skipped]).decode(),
        }
        for input_file, rows, skipped in parsed
        # Leave unreadable files for the pipeline to retry: only this machine may lack them.
        if not any("unreadable" in row for row in rows)
    ]
    with (
        replacing(order_file.with_suffix(".parquet"), os.getpid()) as partial,
        duckdb.connect(config=CONNECTION_CONFIG) as connection,
    ):
        query, documents = select_rows(answers, _COLUMNS)
        connection.sql(query, params=[documents]).write_parquet(str(partial))
    return len(parsed)


def read_answers(folder: Path, changed: Sequence[InputFile]) -> Iterator[Parsed]:
    by_file = {input_file.path: input_file for input_file in changed}
    with duckdb.connect(config=CONNECTION_CONFIG) as connection:
        for answer in sorted(folder.glob("*.parquet")):
            query = "SELECT file, rows, skipped FROM read_parquet(?, hive_partitioning = false)"
            for file, rows, skipped in connection.execute(query, [unglobbed(answer)]).fetchall():
                items = [Skipped(*item) for item in orjson.loads(skipped)]
                yield Parsed(by_file[file], orjson.loads(rows), items)
