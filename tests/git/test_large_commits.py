import duckdb

from trimtab.insights.tables import _REWRITTEN


def test_a_rewrite_is_found_in_little_memory_after_a_commit_of_thousands_of_files():
    connection = duckdb.connect(config={"memory_limit": "100MB", "threads": 1})
    connection.execute("""
        CREATE TABLE edited AS SELECT 'vendor/a/long/way/down/' || range AS path FROM range(5000);
        CREATE TABLE commits AS
        SELECT 'import' AS id, 1 AS depth, list(path) AS paths, list(path) AS added,
               list(10) AS lines, list(0) AS deleted_lines, true AS is_merged FROM edited;
        INSERT INTO commits
        VALUES ('rewrite', 2, ['vendor/a/long/way/down/7'], [], [20], [10], true);
        CREATE TABLE recent_commits AS FROM commits""")
    assert connection.execute(_REWRITTEN).fetchall() == [("rewrite", ["vendor/a/long/way/down/7"])]
