import csv
import json

import duckdb
import pytest

from tests.report.builders import session, write_snapshot
from trimtab.core.errors import TrimtabError, UsageError
from trimtab.report.export import export_sessions
from trimtab.storage.snapshot import open_snapshot

FORMULAS = ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1", "\t=1", "＝1", '"=1']


@pytest.fixture
def export(tmp_path):
    def run(sessions, name, lowest=0):
        write_snapshot(sessions, tmp_path / "snapshot.parquet")
        with open_snapshot(tmp_path / "snapshot.parquet") as connection:
            query = "SELECT *, -grade AS negative FROM sessions WHERE grade >= ? ORDER BY id DESC"
            return export_sessions(connection, query, [lowest], tmp_path / name), tmp_path / name

    return run


def read_csv(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def test_csv_keeps_order_text_numbers_and_lists(export):
    title = 'Café, "naïve"\nand a well-kept 語'
    sessions = [session(0, 0.1), session(1, title=title, basis=("outcome",)), session(2)]
    count, path = export(sessions, "new folder/it's [1].CSV", lowest=0.5)
    header, *rows = read_csv(path)
    last = dict(zip(header, rows[-1], strict=True))

    assert (count, [row[0] for row in rows]) == (2, ["s002", "s001"])
    assert (last["title"], last["negative"], last["model"]) == (title, "-0.7", "")
    assert (last["time"], json.loads(last["basis"])) == ("2026-03-02T15:00:00Z", ["outcome"])
    assert path.read_bytes().startswith(b"\xef\xbb\xbfid,")
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_no_text_starts_a_formula_whatever_the_spreadsheet_splits_on(export, delimiter):
    texts = [start + formula for formula in FORMULAS for start in ("", "a;", "a\t", "a\n", "\t;\n")]
    sessions = [session(n, 0, title=text, grade_reasons=(text,)) for n, text in enumerate(texts)]
    _, path = export(sessions, "out.csv")
    cells = {cell.strip() for row in read_csv(path, delimiter) for cell in row}
    assert {cell for cell in cells if cell.startswith(tuple("=+-@＝"))} <= {"-0.0"}
    assert "'=1+1" in path.read_text()


def test_parquet_keeps_types_and_text_as_they_are(export):
    count, path = export([session(0, title="=1+1", penalties={"edit_churn": 4})], "out.parquet")
    found = duckdb.read_parquet(str(path)).project("title, grade, penalties").fetchall()
    assert (count, found) == (1, [("=1+1", 0.7, {"edit_churn": 4})])


def test_no_match_still_gives_the_header(export):
    count, path = export([session(0)], "out.csv", lowest=1)
    assert (count, len(read_csv(path))) == (0, 1)


def test_a_path_that_cannot_be_used_is_named(export, tmp_path):
    with pytest.raises(UsageError, match=r"out\.xlsx"):
        export([session(0)], "out.xlsx")
    (tmp_path / "taken.csv").mkdir()
    with pytest.raises(TrimtabError, match=r"taken\.csv cannot be written"):
        export([session(0)], "taken.csv")
