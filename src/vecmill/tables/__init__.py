"""CSV, JSON, Parquet and data frames as Arrow batches. Nothing here knows of words or items."""
