"""Which files are taken for tables. This needs no Arrow, so plain text is read without importing it."""

JSON_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson"})
TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".tab", ".parquet", *JSON_SUFFIXES})
