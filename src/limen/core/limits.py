"""The largest inputs accepted. Each is far above real use; past one, the refusal is quick."""

from os import PathLike

from limen.core.errors import LimenError

ROWS = 50_000_000
"""A table of this length takes gigabytes."""
MODELS_PER_TASK = 300
"""Work grows with their square."""
DRAWS_PER_ITEM = 1_024
"""Several laws are tables of k x k."""
RUNS_IN_SERIES = 10_000
"""Each is tested in its turn."""
CELLS_PER_TASK = 100_000_000
"""Models x items x draws of one task, counting the gaps."""
PAIRS = 100_000
"""Each adds kilobytes to report.json."""
REPLICATES = 100_000
"""More would not change a figure that anyone reads."""
CANDIDATES = 64
"""A fit calibrates every ordered pair of them."""
GRID_VALUES = 32
"""Each multiplies a model's thresholds."""
SYNTHETIC_RESPONSES = 2_000_000
"""They are all made in memory."""
SCORE = 1e15
"""Its fourth power, in degrees of freedom, must stay finite."""
LINE_BYTES = 256 * 2**20
"""A line is held in memory whole."""
JSON_DEPTH = 200
"""Well inside Python's limit on recursion."""
DECOMPRESSED_BYTES = 4 * 2**30
"""So that a small file cannot fill the memory."""
EXPANSION = 500
"""Decompressed bytes for each byte of a large gzip file. Real logs give under 100."""
ZIP_BYTES = 64 * 2**30
"""All the members of one archive or Inspect log, which are read one at a time."""
MEMBERS = 1_000_000
"""Of one zip or tar archive. Each is written to a temporary folder."""
DOCUMENT_BYTES = 2 * 2**30
"""One JSON document or Parquet file, which is held in memory whole."""


def check_limit(
    what: str, found: int, limit: int, remedy: str, path: str | PathLike[str] | None = None
) -> None:
    if found > limit:
        raise LimenError(f"{found:,} {what} is past the limit of {limit:,}", remedy, path)
