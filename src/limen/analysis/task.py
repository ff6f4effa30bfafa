"""Every ruling on one task."""

from collections.abc import Mapping
from itertools import combinations

from limen.analysis.failures import never_passed
from limen.analysis.leaderboard import claims_and_standings
from limen.analysis.models import model_rulings
from limen.analysis.moved import moved
from limen.analysis.rerun.flakiness import flakiest_items
from limen.analysis.rerun.sections import Reruns
from limen.analysis.samples import clustered_samples
from limen.analysis.settings import Settings, by_runs
from limen.document import report as doc
from limen.document.run_identity import RunIdentity, SameOutputs
from limen.table.blocks import task_block
from limen.table.matrix import TaskMatrix

Identities = tuple[Mapping[str, RunIdentity], tuple[SameOutputs, ...]]


def task_rulings(matrix: TaskMatrix, identities: Identities, settings: Settings) -> doc.Rulings:
    options, seed, graded = settings.options, settings.seed(matrix.task), matrix.measure.graded
    block, in_runs = task_block(matrix, options), by_runs(matrix, options)
    samples = clustered_samples(in_runs, options)
    mt, aligned = model_rulings(matrix, block, samples.clusters, identities[0], settings)
    claims, standings = claims_and_standings(in_runs, samples, settings)
    flaky = flakiest_items(matrix)
    if len(mt) == 1:
        solo = doc.SoloTask(matrix.task, graded, standings[0], flaky, never_passed(matrix))
        return doc.Rulings(mt, (), (), solo=(solo,))
    reruns = Reruns(matrix, block, options, seed)
    pairs = tuple(
        doc.PairRuling(
            doc.PairKey(matrix.task, matrix.models[a], matrix.models[b]),
            matrix.models[a],
            matrix.models[b],
            confounded_by_version_change=False,  # until `decided` reads the findings
            drift_ref=doc.DriftRef(mt[a].drift.state, mt[b].drift.state),
            identity_ref=doc.IdentityRef(
                *(identities[0][matrix.models[m]].verdict for m in (a, b))
            ),
            claim=claim,
            moved=moved(matrix, a, b),
            **reruns.of_pair(a, b),
        )
        for (a, b), claim in zip(combinations(range(len(mt)), 2), claims, strict=True)
    )
    task = doc.TaskRuling(
        scope_key=doc.TaskKey(matrix.task),
        graded=graded,
        leaderboard=standings,
        flaky_items=flaky,
        same_outputs=identities[1],
        **reruns.of_task(aligned),
    )
    return doc.Rulings(mt, pairs, (task,))


def census(matrix: TaskMatrix, min_k: int) -> tuple[int, int, list[doc.LowK]]:
    """Cells with enough draws for the rerun sections, errored draws, and the other cells."""
    enough = matrix.counts >= min_k
    short = ((matrix.rows >= 0).any(2) & ~enough).sum(1).tolist()
    low = [doc.LowK(m, matrix.task, n) for m, n in zip(matrix.models, short, strict=True) if n]
    return int(enough.sum()), int(matrix.errored.sum()), low
