"""From bytes to columns of text, or to a JSON value. Nothing here looks at what they mean."""

SUFFIXES = {
    "csv": (".csv", ".txt"),
    "tsv": (".tsv", ".tab"),
    "excel": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "parquet": (".parquet", ".parq", ".pq"),
    "json": (".json",),
    "jsonl": (".jsonl", ".ndjson"),
}


def format_of(name: str) -> str | None:
    """Name the format that a file's extension stands for."""
    return next((key for key, its in SUFFIXES.items() if name.lower().endswith(its)), None)
