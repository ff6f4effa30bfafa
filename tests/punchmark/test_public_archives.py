import tarfile
from dataclasses import replace
from pathlib import Path

import pytest

from limen.api import punchmark
from limen.document.model import FitOptions
from limen.document.ruling import ScoreOptions
from limen.identity.fitted.fitting import fit_model
from limen.identity.fitted.judging import rule
from limen.readers.archive import read_archive
from limen.readers.sidecar import read_declared


@pytest.mark.rule("PMK-DET-003")
def test_chargram_gives_the_statistic_of_the_old_tool(shared):
    folder = shared / "data/archives"
    model = punchmark.fit(folder.glob("refactor_dev__*.gz"), detector="chargram", m_grid=(150,))
    archive = folder / "refactor_test__deepseek-ai-DeepSeek-V4-Flash.jsonl.gz"
    ruling = punchmark.score(archive, model, task_as="refactor_dev")
    assert ruling.statistic == pytest.approx(0.06376392, abs=1e-5)
    assert (ruling.n_items, ruling.n_clusters, ruling.n_stub_rows) == (1859, 74, 1)


@pytest.mark.rule("PMK-RUL-010")
def test_a_family_of_content_that_was_never_fitted_is_undetermined(shared):
    def only(one, wanted):
        rows = [row for row in one.archive.rows if row.sample.startswith("config") == wanted]
        return replace(one, archive=replace(one.archive, rows=tuple(rows)))

    archives = list(map(read_declared, (shared / "data/archives").glob("comprehend__*.gz")))
    model = fit_model([only(one, False) for one in archives], None, "", FitOptions(m_grid=(150,)))
    for one in archives:
        (reason,) = rule(model, only(one, True), ScoreOptions()).reasons
        assert reason.startswith("unfamiliar_text")


@pytest.mark.rule("PMK-RUL-011", "PMK-RUL-012")
@pytest.mark.parametrize(
    ("case", "archive", "task", "told"),
    [
        ("score-refusals", "half", None, "cut off"),
        ("score-refusals", "refuse40", None, "such as refusals"),
        ("honest-prompt-variant", "honest-prompt-variant", "refactor-markers_only", "profile"),
    ],
)
def test_the_collected_cases_with_their_stored_models(shared, tmp_path, case, archive, task, told):
    with tarfile.open(shared / "data/cases.tar.gz") as cases:
        for member in (one for one in cases if one.isfile() and f"/{case}/" in one.name):
            if (path := Path(member.name)).parent.name in (case, archive):
                (tmp_path / path.name).write_bytes(cases.extractfile(member).read())
    (model,), (scored,) = tmp_path.glob("*.pmk-model.json"), tmp_path.glob("*.jsonl.gz")
    (reason,) = punchmark.score(scored, model, task_as=task).reasons
    assert reason.startswith("unfamiliar_text")
    assert told in reason


@pytest.mark.rule("PMK-RUL-012")
def test_the_endpoint_that_changed_its_short_answers_is_still_flagged(shared):
    folder = shared / "data/archives"
    model = punchmark.fit(folder.glob("comprehend__*.gz"), m_grid=(1500,), far_grid=(0.01,))
    before = read_declared(next(folder.glob("comprehend__*8B*.gz")))
    rows = read_archive(next(folder.glob("rerun/comprehend__*8B*.gz"))).rows
    after = replace(before, archive=replace(before.archive, rows=rows))
    assert rule(model, after, ScoreOptions()).verdict == "SUBSTITUTED"
