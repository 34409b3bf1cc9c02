import os
from datetime import UTC, datetime
from random import Random

import duckdb
import pytest

from tests.report.builders import write_snapshot
from trimtab.core.errors import TrimtabError
from trimtab.core.session import Session
from trimtab.storage.snapshot import open_snapshot, select_sessions


def write(path, count):
    time = datetime(2026, 3, 2, tzinfo=UTC)
    write_snapshot([Session(id=f"s{n}", time=time) for n in range(count)], path)


def test_a_reader_keeps_its_snapshot_while_runs_replace_the_file(tmp_path):
    path = tmp_path / "a [folder]*" / "sessions.parquet"
    path.parent.mkdir()
    write(path, 3)
    with open_snapshot(path) as snapshot:
        for count in (500, 1):
            write(path, count)
            assert [s.id for s in select_sessions(snapshot, "sessions")] == ["s0", "s1", "s2"]
    with open_snapshot(path) as snapshot:
        assert len(select_sessions(snapshot, "sessions")) == 1


def test_a_system_with_no_dev_fd_reads_the_snapshot_by_its_name(tmp_path, monkeypatch):
    path = tmp_path / "it's [here]*" / "sessions.parquet"
    path.parent.mkdir()
    write(path, 2)
    exists = os.path.exists
    monkeypatch.setattr(os.path, "exists", lambda name: "/dev/fd" not in str(name) and exists(name))
    with open_snapshot(path) as snapshot:
        assert len(select_sessions(snapshot, "sessions")) == 2


@pytest.mark.parametrize("damaged", [slice(4, 200), slice(-200, None), slice(None)])
def test_damage_anywhere_in_the_snapshot_is_named_with_its_remedy(tmp_path, damaged):
    path = tmp_path / "sessions.parquet"
    write(path, 50)
    content = bytearray(path.read_bytes())
    content[damaged] = Random(0).randbytes(len(content[damaged]))
    path.write_bytes(content)
    with (
        pytest.raises(TrimtabError, match=r"sessions\.parquet is damaged.*--force"),
        open_snapshot(path) as snapshot,
    ):
        select_sessions(snapshot, "sessions")


def test_a_faulty_query_is_not_blamed_on_the_snapshot(tmp_path):
    path = tmp_path / "sessions.parquet"
    write(path, 1)
    with pytest.raises(duckdb.BinderException), open_snapshot(path) as snapshot:
        snapshot.execute("SELECT no_such_column FROM sessions")
