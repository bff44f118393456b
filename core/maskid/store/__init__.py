"""One DuckDB file, and all the SQL that touches it."""
