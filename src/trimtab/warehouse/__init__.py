"""The DuckDB warehouse, and the Parquet snapshot that readers use instead."""
