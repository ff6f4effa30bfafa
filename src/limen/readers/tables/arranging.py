"""A table's own columns, rearranged by its layout into one row for each draw."""

from collections.abc import Mapping

import polars as pl

from limen.document.options import ReadOptions
from limen.readers import roles
from limen.readers import vocabulary as says
from limen.readers.tables import signal_cells
from limen.readers.tables.cells import UNGRADED
from limen.readers.tables.layout import ColumnRoles
from limen.readers.tables.reading import CONTENT, LINE, METRIC, SPARE, WHOLE_ROW
from limen.readers.tables.spellings import numbers_in, spelled_out
from limen.table import passages
from limen.table.draws import DIRECTION
from limen.table.runs import digest

_MOST_LEVELS = 200
"""A column of unknown name with more values is no setting, and is not kept."""
_SAMPLED, _SAMPLED_CHARACTERS = 40, 4000
"""Enough to tell whether two tables hold the same questions."""
_OPTIONS = 10
"""The most that a multiple-choice question has."""
_PASSAGE = f"({'|'.join(passages.NAMES)})(_id|_text)?"
_DECODING = {"temperature": "temp|temperature", "do_sample": "do_sample", "top_k": "top_k"}
_READABLE = 60
"""Characters. A longer question gets a hash for its id, and its start for its name."""


def spare_columns(sample: pl.DataFrame, layout: ColumnRoles) -> list[str]:
    """Those that could explain why an item repeats."""
    keys = {name for role in ("item_id", "model", "task") for name in layout.columns.get(role, ())}
    # Either of these may hold the name of a setting, such as `cot` or `high`.
    unsure = {name for role in ("prompt", "reasoning") for name in layout.columns.get(role, ())}
    own = (layout.used - unsure) | keys | {LINE}
    return [
        column.name
        for column in sample
        if column.name not in own
        and not says.named(says.INDEX, column.name)
        and (
            says.factor_of(column.name)
            or says.named(says.RUN, column.name)
            or ("draw_id" not in layout.columns and column.n_unique() <= _MOST_LEVELS)
        )
    ]


def arranged(
    block: pl.DataFrame,
    layout: ColumnRoles,
    spare: list[str],
    place: Mapping[str, str],
    options: ReadOptions,
) -> pl.DataFrame:
    """`place` has what `@file`, `@folder` and `@sheet` stand for."""
    cells = block.drop(LINE)
    if (cells.to_series().str.strip_chars().fill_null("") == "").any():
        filled = pl.any_horizontal(pl.all().str.contains(r"\S").fill_null(False))
        block = block.filter(cells.select(filled).to_series())

    def column(name: str) -> pl.Series:
        if name in block:
            return block[name]
        return pl.repeat(place.get(name), block.height, dtype=pl.String, eager=True)

    # JSON Lines may bring in a role, such as `error`, long after their start.
    later = {
        role: [name] for role, name in roles.assign_roles(block.columns, options, None).items()
    }
    found = {
        role: _joined([column(name) for name in names])
        for role, names in (later | layout.columns).items()
        if names[0] not in (roles.NONE, roles.HEADER, roles.ROW)
    }
    if texts := [name for name in block.columns if says.named(_PASSAGE, name)]:
        found.setdefault("passage", block[texts[0]])
    if "greedy" not in found and "greedy" not in layout.columns:
        found |= _decoding(block)
    found |= {SPARE + name: _levels(column(name)) for name in spare}
    if "draw_id" not in found:
        own = [c for c in block if c.name != LINE and not says.named(says.INDEX, c.name)]
        found[WHOLE_ROW] = (pl.DataFrame(own) if own else block).hash_rows()
    if layout.by_question:
        found |= _of_questions(found["item_id"])
    if "item_id" not in found:
        found["item_id"] = block[LINE].cast(pl.String)  # until the rows are known, and numbered
    compared = not layout.by_question and "data" not in options.ignore_settings
    if compared and not found.keys() >= {"task", "draw_id"}:
        found |= _content(block, found["item_id"], layout)
    rows = pl.DataFrame({LINE: block[LINE]} | found)
    return _with_grades(rows, block, layout) if layout.grades else rows


def _decoding(block: pl.DataFrame) -> dict[str, pl.Series]:
    """`greedy`, if the settings of the model, and not of its judge, have columns."""
    names = [name for name in block.columns if not says.is_of_a_judge(name)]
    settings = {
        setting: block[own[0]]
        for setting, pattern in _DECODING.items()
        if (own := [name for name in names if says.named(pattern, name)])
    }
    # Beside no temperature, `top_k` is as often a retriever's.
    if not settings.keys() - {"top_k"}:
        return {}
    return {"greedy": signal_cells.greedy(pl.DataFrame(settings))}


def _levels(column: pl.Series) -> pl.Series:
    """0 and 0.0 are one temperature, and an empty cell is none."""
    text = column.str.strip_chars().str.replace(r"^(\d+)\.0$", "${1}")
    return text.replace("", None).cast(pl.Categorical)


def _joined(columns: list[pl.Series]) -> pl.Series:
    if len(columns) == 1:
        return columns[0]
    joined = pl.concat_str(
        [pl.lit(c).str.strip_chars() for c in columns], separator="/", ignore_nulls=True
    )
    return pl.select(joined).to_series()


def _content(block: pl.DataFrame, items: pl.Series, layout: ColumnRoles) -> dict[str, pl.Series]:
    """The question and right answer of a few items, which are the same few in every table."""
    patterns = {"question": f"{says.QUESTIONS[0]}|inputs?|prompt", "target": says.TARGET}
    if not any(says.named("|".join(patterns.values()), name) for name in block.columns):
        return {}
    hashes = items.str.strip_chars().str.strip_suffix(".0").hash()
    sampled = hashes.is_in(hashes.unique().bottom_k(_SAMPLED).implode())
    found = {}
    for kind, pattern in patterns.items():
        own = (
            c
            for c in block
            if says.named(pattern, c.name) and c.name not in layout.columns["item_id"]
        )
        # A letter shows nothing, since options may be shuffled. Nor does a variant's name.
        for column in [c for c in own if c.n_unique() > min(_OPTIONS, hashes.n_unique() // 2)][:1]:
            texts = column.filter(sampled).str.tail(_SAMPLED_CHARACTERS).to_list()
            empty = pl.repeat(None, len(column), dtype=pl.String, eager=True)
            found[CONTENT + kind] = empty.scatter(
                sampled.arg_true(), pl.Series(texts, dtype=pl.String)
            )
    return found


def _of_questions(questions: pl.Series) -> dict[str, pl.Series]:
    text = questions.str.replace_all(r"\s+", " ").str.strip_chars()
    long = text.str.len_chars() > _READABLE
    if not long.any():
        return {"item_id": text}
    ids = {one: str(digest(one))[:12] for one in text.filter(long).unique()}
    return {"item_id": text.replace(ids), "item_name": text.str.head(2 * _READABLE)}


def _with_grades(rows: pl.DataFrame, block: pl.DataFrame, layout: ColumnRoles) -> pl.DataFrame:
    assert layout.grades
    columns, each, _, verdicts = layout.grades
    parts = []
    for name, owner in columns.items():
        values = (
            block[name]
            if name in block
            else pl.repeat(None, len(rows), dtype=pl.String, eager=True)
        )
        part = rows.with_columns(values.alias("verdict" if verdicts else "score"))
        if each == "metric":
            part = part.with_columns(
                pl.lit(owner, pl.Categorical).alias(SPARE + "metric"),
                pl.lit(owner).alias(METRIC),
                numbers_in(spelled_out(values)).is_null().alias(UNGRADED),
                pl.lit("0" if "noise_sensitivity" in owner else None, pl.String).alias(DIRECTION),
            )
        elif each:
            part = part.with_columns(pl.lit(owner).alias(each))
            texts = (c for c in block if c.name != name and _is_response_of(owner, c.name))
            part = part.with_columns(text.alias("text") for text in list(texts)[:1])
        parts.append(part)
    return pl.concat(parts, how="diagonal")


def _is_response_of(model: str, name: str) -> bool:
    own, whole = says.words(model), says.words(name)
    rest = whole.removeprefix(f"{own}_") if whole.startswith(own) else whole.removesuffix(f"_{own}")
    return rest != whole and says.named("|".join((*says.RESPONSES, "answer")), rest)
