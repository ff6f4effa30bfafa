"""Plans from a finished report."""

import math
from collections.abc import Sequence

from limen.core.errors import LimenError
from limen.document.claim import PairPlan
from limen.document.gating import GateOptions
from limen.document.sealing import ReportSource, open_report
from limen.gate.selection import select
from limen.noise import planning


def plan(
    report: ReportSource,
    *,
    gap: float | None = None,
    power: float = planning.POWER,
    pairs: Sequence[str] = (),
    tasks: Sequence[str] = (),
) -> list[PairPlan]:
    """The extra runs and items that would resolve each selected pair.

    Args:
        gap: the true gap to plan for, in score units. By default, each pair's observed gap.
        power: the wanted chance of RESOLVED.
        pairs: as `task:A>B`, in either order.
        tasks: tasks or groups. With neither these nor `pairs`, every pair of every task.
    """
    gap, power = None if gap is None else float(gap), float(power)
    if gap is not None and not 0 < gap < math.inf:
        raise LimenError("--gap must be above zero", "For 2 points, write 0.02.")
    if not 0.5 <= power < 1:
        raise LimenError("--power must be from 0.5 to below 1")
    selection = GateOptions(pairs=pairs, tasks=tasks)
    selection.check()
    selected, unmatched = select(open_report(report), selection)
    if unmatched:
        raise LimenError(unmatched[0])
    plans = []
    for pair in (one.pair for one in selected):
        if pair.claim is None:
            raise LimenError(
                "this older report holds no claim", "Make it again with `limen report`."
            )
        measure = pair.measure
        if gap is not None and gap > measure.span:
            cause = f"a gap on {pair.task} cannot exceed {measure.span:g}"
            raise LimenError(cause, "For 2 points, write 0.02.")
        found = planning.plan(pair.claim, measure, gap, power)
        names = pair.task, pair.model_a, pair.model_b
        plans.append(PairPlan(*names, measure.graded, pair.claim, found, measure))
    return plans
