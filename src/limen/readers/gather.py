"""Many files' readings, made one table of draws with an account of them."""

from collections.abc import Sequence

import polars as pl

from limen.core import limits
from limen.core.errors import LimenError
from limen.document.account import Account, Grading, SkippedFile, UsedFile
from limen.readers.base import ReadOptions
from limen.readers.files import FileReading
from limen.table.checks import Part, refuse_duplicates, with_shared_values
from limen.table.draws import KEY, Draws, canonical_frame
from limen.table.verdicts import PassRule, with_verdicts


def gather(files: Sequence[FileReading], options: ReadOptions) -> Draws:
    used, skipped = _sort_out(files)
    parts = _numbered([(f.path, f.reading.table) for f in used if f.reading.table is not None])
    count = sum(rows.height for _, rows in parts)
    limits.check_limit("rows", count, limits.ROWS, "Report on fewer tasks at once.")
    rule = PassRule.parse(options.pass_if) if options.pass_if else None
    keyed = [rows.cast(dict.fromkeys(KEY, pl.Categorical)) for _, rows in parts]
    rows = with_verdicts(pl.concat(keyed, how="diagonal_relaxed", rechunk=False), rule)
    frame = canonical_frame(rows)
    refuse_duplicates(frame, parts)
    account = Account(
        used=tuple(UsedFile(f.path, f.sha256, f.format or "", f.reading.draws) for f in used),
        skipped=tuple(skipped),
        notes=tuple(dict.fromkeys(note for f in used for note in f.reading.notes)),
        warnings=tuple(dict.fromkeys(text for f in files for text in f.reading.warnings)),
    )
    return Draws(with_shared_values(frame), account, Grading({}, str(rule) if rule else None))


def _sort_out(files: Sequence[FileReading]) -> tuple[list[FileReading], list[SkippedFile]]:
    used = [f for f in files if f.reading.draws]
    skipped = [SkippedFile(f.path, f.reading.empty_because) for f in files if not f.reading.draws]
    if not used:
        raise LimenError("the input holds no draws")
    return used, skipped


def _numbered(parts: list[Part]) -> list[Part]:
    """Give rows without a draw id one, by file and then by row order."""
    taken: dict[tuple[str, str], int] = {}
    numbered = []
    for path, rows in parts:
        if "draw_id" not in rows.columns:
            blocks = []
            for (model, task), block in rows.group_by("model", "task", maintain_order=True):
                start = taken.get((model, task), 0)
                position = block.select(pl.int_range(pl.len()).over("item_id")).to_series() + start
                taken[model, task] = position.sort()[-1] + 1
                blocks.append(block.with_columns(draw_id=position.cast(pl.String)))
            rows = pl.concat(blocks)
        numbered.append((path, rows))
    return numbered
