"""What is refused as too large. docs/datasets.md states the same figures."""

MAX_FILE_BYTES = 200_000_000
MAX_SCHEMA_BYTES = 1_000_000
MAX_ROW_CHARACTERS = 1_000_000
MAX_ENTRY_BYTES = 4_000_000
MAX_SHEET_CELLS = 5_000_000
MAX_DEPTH = 64


def row_too_long(characters: int) -> str:
    return (
        f"The row has {characters:,} characters, over the limit of {MAX_ROW_CHARACTERS:,}. "
        "Put large content in a file under `data/`, and its name in the row."
    )
