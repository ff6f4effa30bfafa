"""The largest inputs accepted. Each is far above real use; past one, the refusal is quick."""

from os import PathLike

from limen.core.errors import LimenError

ROWS = 50_000_000
MODELS_PER_TASK = 300
DRAWS_PER_ITEM = 1_024
CELLS_PER_TASK = 100_000_000
"""Models x items x draws of one task, counting the gaps."""
PAIRS = 100_000
REPLICATES = 100_000
CANDIDATES = 64
GRID_VALUES = 32
SYNTHETIC_RESPONSES = 2_000_000
SCORE = 1e15
LINE_BYTES = 256 * 2**20
JSON_DEPTH = 200
DECOMPRESSED_BYTES = 4 * 2**30
EXPANSION = 500
"""Decompressed bytes for each byte of a large gzip file. Real logs give under 100."""
ZIP_BYTES = 64 * 2**30
"""All the members of one Inspect log, which are read one at a time."""
DOCUMENT_BYTES = 2 * 2**30
"""One JSON document or Parquet file, which is held in memory whole."""


def check_limit(
    what: str, found: int, limit: int, remedy: str, path: str | PathLike[str] | None = None
) -> None:
    if found > limit:
        raise LimenError(f"{found:,} {what} is past the limit of {limit:,}", remedy, path)
