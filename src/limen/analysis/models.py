"""The ruling on each model of a task."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from limen.analysis import unavailable
from limen.analysis.drift import drift
from limen.analysis.pass_counts import pass_counts
from limen.analysis.rerun.flakiness import cells_of, flakiness, instability, reliability
from limen.analysis.rerun.grader import contradictions, grader_defect
from limen.analysis.rerun.ranking import noise_floor
from limen.analysis.rerun.variance import decompose
from limen.analysis.runs import runs_of
from limen.analysis.settings import Settings
from limen.document.options import ReportOptions
from limen.document.report import ModelKey, ModelRuling
from limen.document.rerun.flakiness import Flakiness, Instability, Reliability
from limen.document.rerun.ranking import NoiseFloor
from limen.document.rerun.variance import ModelVariance
from limen.document.run_identity import RunIdentity
from limen.stats.arrays import Ints
from limen.table.blocks import Block, own_block
from limen.table.matrix import TaskMatrix


def model_rulings(
    matrix: TaskMatrix,
    shared: Block | None,
    clusters: Ints | None,
    identity: Mapping[str, RunIdentity],
    settings: Settings,
) -> tuple[tuple[ModelRuling, ...], list[ModelVariance]]:
    """The rulings, and the variance components of the models in the shared block."""
    options, seed = settings.options, settings.seed(matrix.task)
    blocks = [own_block(matrix, model, options) for model in range(len(matrix.models))]
    variances, aligned = _variances(matrix, blocks, shared, options, seed)
    contradicted = contradictions(matrix)
    why = unavailable.no_repeats(matrix, options.min_k)
    rulings = []
    for model, (name, block) in enumerate(zip(matrix.models, blocks, strict=True)):
        cells = None if matrix.measure.graded else cells_of(matrix, model, options.min_k)
        rulings.append(
            ModelRuling(
                scope_key=ModelKey(matrix.task, name),
                flakiness=flakiness(cells) if cells else Flakiness.unavailable(why),
                instability=instability(cells) if cells else Instability.unavailable(why),
                grader_defect=grader_defect(matrix, model, options.min_k, contradicted),
                drift=drift(matrix, model, block, clusters, settings),
                noise_floor=_noise_floor(matrix, model, shared, options),
                variance_components=variances[model],
                reliability=_reliability(matrix, model, block),
                runs=runs_of(matrix, model),
                identity=identity[name],
                pass_counts=pass_counts(matrix, model),
            )
        )
    return tuple(rulings), aligned


def _noise_floor(
    matrix: TaskMatrix, model: int, shared: Block | None, options: ReportOptions
) -> NoiseFloor | None:
    if len(matrix.models) < 2:
        return None
    if shared and model in shared.models:
        return noise_floor(shared, shared.models.index(model))
    return NoiseFloor.unavailable(unavailable.no_shared_block(matrix, options.min_k))


def _reliability(matrix: TaskMatrix, model: int, block: Block | None) -> Reliability:
    if not matrix.measure.higher_is_better:
        return Reliability.unavailable(unavailable.LOWER_IS_BETTER)
    cells = None if matrix.measure.graded else cells_of(matrix, model, 1)
    if cells is None:
        return Reliability.unavailable(
            unavailable.GRADED if matrix.measure.graded else "every draw errored"
        )
    return reliability(cells, block.k if block else int(cells.draws.min()))


def _variances(
    matrix: TaskMatrix,
    blocks: Sequence[Block | None],
    shared: Block | None,
    options: ReportOptions,
    seed: tuple[object, ...],
) -> tuple[list[ModelVariance], list[ModelVariance]]:
    # An own block of the shared block's k holds all its items, so equal shapes mean one table.
    tables = {
        (model, *block.verdicts.shape[1:]): block.verdicts[place]
        for block in (*blocks, shared)
        if block and not matrix.measure.graded
        for place, model in enumerate(block.models)
    }
    done = dict(zip(tables, decompose([*tables.values()], options.replicates, seed), strict=True))
    own = [
        replace(
            done[model, block.n, block.k], draws_left_out=block.left_out(matrix.counts[model].sum())
        )
        if block and not matrix.measure.graded
        else ModelVariance.unavailable(
            unavailable.GRADED
            if matrix.measure.graded
            else unavailable.no_own_block(matrix, model, options.min_k)
        )
        for model, block in enumerate(blocks)
    ]
    return own, [done[model, shared.n, shared.k] for model in shared.models] if shared else []
