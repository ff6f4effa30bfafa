"""Planted prompt effects are withheld, and planted substitutions are not."""

import numpy as np
import pytest
from msgspec.structs import replace
from scipy import stats

from benchmarks.punchmark_planted import declared
from limen.core.streams import Stream
from limen.document.model import read_model
from limen.document.ruling import ScoreOptions
from limen.identity.fitted.confinement import confined_by, groupings
from limen.identity.fitted.judging import rule

pytestmark = pytest.mark.rule("PMK-RUL-012")

ROWS = np.arange(600)
CLUSTER, KIND = ROWS // 20, ROWS % 5


def confined(theirs, groups=None, strength=3):
    odds = np.where(theirs, strength, -3)
    return confined_by(odds, 2, CLUSTER, groups or {"language": KIND})


def ruled(lab, donors, batch=1, change=lambda row: row):
    """`donors` gives the route that writes each row."""
    answers = [lab.planted.rows("task", n, batch) for n in range(3)]
    rows = [change(answers[donor][n]) for n, donor in enumerate(donors(answers[0]))]
    return rule(read_model(lab.model()), declared(lab.a, rows), ScoreOptions(task_as="task"))


def one_kind(rows):
    return [int((row.profile, row.language) == ("max", "go")) for row in rows]


def test_an_effect_on_one_kind_of_prompt_is_undetermined(lab):
    ruling = ruled(lab, one_kind)
    assert ruling.statistic < ruling.operating_point.threshold
    (reason,) = ruling.reasons
    assert reason.startswith("unfamiliar_text")
    assert lab.b in reason


@pytest.mark.rule("PMK-FEA-001")
def test_kinds_never_change_the_statistic(lab):
    named = ruled(lab, one_kind)
    unnamed = ruled(lab, one_kind, change=lambda row: replace(row, profile="", language=""))
    assert (unnamed.statistic, unnamed.per_candidate) == (named.statistic, named.per_candidate)


def test_another_substitutes_alarm_stands(lab):
    assert ruled(lab, lambda rows: [2] * 48 + one_kind(rows)[48:]).verdict == "SUBSTITUTED"


def test_planted_effects_and_substitutions_are_told_apart(lab):
    def alarms(donors):
        return sum(ruled(lab, donors, batch).verdict == "SUBSTITUTED" for batch in range(1, 21))

    stream = Stream("test")
    assert alarms(one_kind) <= 1
    assert alarms(lambda rows: (stream.uniform(len(rows)) < 0.2).astype(int)) >= 19
    assert alarms(lambda rows: [1] * 36 + [0] * (len(rows) - 36)) == 20


def test_rows_substituted_at_random_are_seldom_withheld():
    swapped = Stream("test").uniform((1000, len(ROWS))) < 0.05
    groups = {"language": KIND, "profile": ROWS // 5 % 4}
    assert sum(confined(theirs, groups) is not None for theirs in swapped) <= 15


def test_each_condition_is_needed():
    effect = KIND == 0
    assert confined(effect) == "language"
    assert confined(effect, strength=2) is None, "rows that are not clear"
    assert confined(KIND < 2) is None, "too large a share"
    assert confined(effect & (CLUSTER < 5)) == "language"
    assert confined(effect & (CLUSTER < 4)) is None, "too few clusters"
    assert confined(effect | (ROWS // 5 % 6 == 0)) is None, "no kind is spared"
    few_spared = {"language": np.where(CLUSTER < 6, 0, 1)}
    assert confined((CLUSTER < 6) & (KIND < 3), few_spared) == "language"
    assert confined(CLUSTER < 6, few_spared) is None, "whole clusters"


def test_clusters_stand_for_kinds_only_where_they_are_mostly_spared():
    groups = {"sample": CLUSTER}
    assert confined((CLUSTER < 8) & (KIND < 2), groups) == "sample"
    assert confined((CLUSTER < 8) & (KIND < 3), groups) is None


@pytest.mark.parametrize("hits", range(5, 12))
def test_dependence_is_pearsons_test(hits):
    theirs = (ROWS % 2 == 0) & (ROWS % 20 == 0) & (hits > CLUSTER)
    p = stats.chi2_contingency([[hits, 300 - hits], [0, 300]], correction=False).pvalue
    assert (confined(theirs, {"language": ROWS % 2}) is not None) == (p < 0.005)


def test_the_groupings_of_an_archive(lab):
    rows = lab.fresh()
    assert list(groupings(rows)) == ["profile", "language"]
    assert list(groupings([replace(row, profile="", language="") for row in rows])) == ["sample"]
    assert not groupings([replace(row, outputs=("x" * 79,)) for row in rows])
